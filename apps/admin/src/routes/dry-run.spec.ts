import { validate } from '@postern/domain';
import { dryRunInput } from './dry-run';

const inputWith = (count: number, value: unknown) => ({
  to: 'a@example.test',
  headers: Object.fromEntries(Array.from({ length: count }, (_, n) => [`X-${n}`, value])),
});

test('a dry run takes 1,000 headers, and checks each', () => {
  expect(validate(dryRunInput, inputWith(1000, 'a'))).toEqual(inputWith(1000, 'a'));
  expect(() => validate(dryRunInput, inputWith(1, 5))).toThrow('must be text');
});

test('more headers are refused before any of them is checked', () => {
  expect(() => validate(dryRunInput, inputWith(1001, 5))).toThrow(
    new Error('headers: takes at most 1,000 headers. Give a longer header as raw.'),
  );
});
