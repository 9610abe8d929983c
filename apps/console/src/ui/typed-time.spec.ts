import { readTime, writeTime } from './typed-time';

test.each([
  ['2027-01-04 11:30', '2027-01-04 11:30'],
  [' 2027/1/4, 9:05:07 ', '2027-01-04 09:05:07'],
  ['2027-01-04T11:30', '2027-01-04 11:30'],
  ['2027-07-04', '2027-07-04 00:00'],
])('%j is a local time', (typed, shown) => {
  expect(readTime(typed)).toBe(new Date(shown).toISOString());
  expect(writeTime(readTime(typed))).toBe(shown);
});

test.each(['', '2027-01-04 11:', '2027-01', '2027-02-30', '2027-01-04 25:00', '4/1/2027', 'yesterday'])(
  '%j is left for the server to judge',
  (typed) => expect(writeTime(readTime(typed))).toBe(typed),
);
