import fc from 'fast-check';
import { parseJson, stringifyJson } from './exact-json';

test.each([
  ['9007199254740991', 9007199254740991],
  ['9007199254740992', 9007199254740992n],
  ['-9007199254740993', -9007199254740993n],
  ['0.12345678901234567890', Number('0.12345678901234567890')],
  ['12345678901234567890e-10', Number('12345678901234567890e-10')],
  ['["\\" 9007199254740993", "\\\\", 9007199254740993]', ['" 9007199254740993', '\\', 9007199254740993n]],
  ['{"a": 9007199254740993, "a": "9007199254740993"}', { a: '9007199254740993' }],
  ['{"toJSON": 1, "id": 9007199254740993}', { toJSON: 1, id: 9007199254740993n }],
])('reads %s', (text, value) => expect(parseJson(text)).toEqual(value));

test('any JSON is written back with every digit', () => {
  const big = fc.bigInt({ min: 2n ** 53n, max: 10n ** 40n }).chain((n) => fc.constantFrom(n, -n));
  const key = fc.oneof(fc.string(), fc.constant('__proto__'));
  const { text } = fc.letrec((tie) => ({
    text: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(big, fc.maxSafeInteger()).map(String),
      fc.oneof(fc.string(), big.map(String), fc.boolean()).map((value) => JSON.stringify(value)),
      fc.array(tie('text')).map((items) => `[${items.join()}]`),
      fc.tuple(key, tie('text')).map(([name, value]) => `{${JSON.stringify(name)}:${value}}`),
    ),
  }));
  fc.assert(
    fc.property(text, (json) => stringifyJson(parseJson(json)) === json),
    { seed: 1, numRuns: 500 },
  );
});

test('JSON.stringify still takes what was read, and loses no digit', () => {
  const value = parseJson('{"id":9007199254740993,"ids":[1,9007199254740995]}');
  expect(JSON.stringify(value)).toMatch(/^\{"id":"?9007199254740993"?,"ids":\[1,"?9007199254740995"?]}$/);
  expect(Object.keys(value)).toEqual(['id', 'ids']);
});

test('writes other values as JSON.stringify does', () => {
  expect(stringifyJson({ at: new Date(0), none: undefined, n: 1n })).toBe('{"at":"1970-01-01T00:00:00.000Z","n":1}');
});
