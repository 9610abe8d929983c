import fc from 'fast-check';
import { isDeepStrictEqual } from 'node:util';
import { fingerprintOf } from './fingerprint';

const of = (json: string, type = 'order.paid') => fingerprintOf({ type, body: Buffer.from(json) });

test.each([
  ['{"a":1,"b":{"c":[1,2],"d":null}}', '{ "b" : {"d": null,\r\n\t"c": [ 1 , 2 ]}, "a": 1 }'],
  ['{"é":"a/😀"}', '{"\\u00e9":"\\u0061\\/\\ud83d\\ude00"}'],
  ['{"a":"\\n\\"\\\\"}', '{"a":"\\u000a\\u0022\\u005C"}'],
  ['{"a":[1,19.5,100,0,0.05,-12.25,7]}', '{"a":[1.0,19.50,1E+2,-0.0,5e-2,-1225e-2,0.7e1]}'],
])('%s is the same value as %s', (one, other) => {
  expect(of(one)).toBe(of(other));
});

test('values that are easily taken for each other differ', () => {
  const values =
    `1 "1" -1 10 0.1 1.1 11 true "true" false null "" [] {} [[]] [{}] [1,2] [2,1] [[1],2] [1,[2]] ["a","b"] ["ab"]
    {"a":"b"} {"b":"a"} {"a":1,"b":2} {"a":2,"b":1} {"a":{"b":1}} {"b":{"a":1}} "\\ud800" "\\ud801"
    12345678901234567890 12345678901234567891 1e400 1e401`.split(/\s+/);
  expect(new Set(values.map((value) => of(`{"v":${value}}`))).size).toBe(values.length);
  expect(of('{}', 'a')).not.toBe(of('{}', 'b'));
});

test('twenty thousand similar events all differ', () => {
  const all = Array.from({ length: 20_000 }, (_, n) => of(`{"a":${n % 141},"b":${Math.floor(n / 141)}}`));
  expect(new Set(all).size).toBe(all.length);
});

test('two values have one fingerprint only if they are equal, however they are written', () => {
  const reversed = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  fc.assert(
    fc.property(fc.jsonValue(), fc.jsonValue(), (a, b) => {
      const [one, other] = [JSON.stringify({ a }), JSON.stringify({ a: b })];
      expect(of(JSON.stringify({ a }, reversed, 2))).toBe(of(one));
      expect(of(one) === of(other)).toBe(isDeepStrictEqual(JSON.parse(one), JSON.parse(other)));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('the deepest event has one', () => {
  const nested = (depth) => `{"a":${'['.repeat(depth)}${']'.repeat(depth)}}`;
  expect(of(nested(100_000))).not.toBe(of(nested(100_001)));
});

test('stored fingerprints stay valid', () => {
  expect(of('{"id":7,"total":19.50,"items":["é\\n",true,{}]}')).toBe(416835740091941);
});
