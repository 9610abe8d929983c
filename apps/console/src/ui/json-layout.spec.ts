import fc from 'fast-check';
import { layOut } from './json-layout';

const laidOut = (json) =>
  layOut(json)
    .map(({ text }) => text)
    .join('');

test('any JSON is indented as JSON.stringify would', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary', maxDepth: 8 }), (value) => {
      expect(laidOut(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    }),
    { seed: 7 },
  );
});

test('big integers, 1.0 and the order of keys stay as they were sent', () => {
  expect(laidOut('{"b":12345678901234567890, "2":1.0,"1":"\\",["}')).toBe(
    '{\n  "b": 12345678901234567890,\n  "2": 1.0,\n  "1": "\\",["\n}',
  );
});

test('deep nesting takes room in proportion to its length', () => {
  const json = `${'['.repeat(20_000)}1${']'.repeat(20_000)}`;
  expect(laidOut(json).length).toBeLessThan(100 * json.length);
});
