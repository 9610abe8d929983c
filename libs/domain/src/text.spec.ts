import { instant, storable } from './text';

test.each([
  '2027-01-04T10:15:00+01:00',
  '2027-01-04 10:15:00+01:00',
  '2027-01-04T10:15:00 01:00',
  ' 2027-01-04t09:15:00.000z',
])('%s is read as the same moment', (text) => {
  expect(instant.parse(text).toISOString()).toBe('2027-01-04T09:15:00.000Z');
});

test.each(['2027-01-04T09:15:00', '01/04/2027', '2027-02-30T00:00:00Z', '9999-12-31T23:59:59-01:00'])(
  '%s is refused',
  (text) => {
    expect(instant.safeParse(text).success).toBe(false);
  },
);

test('only what Postgres cannot hold is replaced', () => {
  expect(storable('a\0😀\ud83d')).toBe('a\ufffd😀\ufffd');
});
