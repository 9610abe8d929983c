import fc from 'fast-check';
import { dataOf, membersOf } from './raw-json';

const indent = fc.constantFrom('', ' ', '\t', '\r\n ');
const value = fc.jsonValue({ stringUnit: fc.constantFrom('"', '\\', ',', ':', '{', ']', 'é', ' ') });
const written = (json, space) => ` ${JSON.stringify(json, null, space)}\n`;

test('the members of any object parse to its entries', () => {
  const property = fc.property(fc.dictionary(fc.string(), value), indent, (object, space) => {
    const json = written(object, space);
    const members = membersOf(json).map(({ name, text }) => [name, Object.values(JSON.parse(`{${text}}`))[0]]);
    expect(members).toEqual(Object.entries(JSON.parse(json)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('data is given as it was written, and the last of two counts', () => {
  const data = '{"2":1.0, "1":12345678901234567890}';
  expect(dataOf(`{"data":1,"d\\u0061ta" : ${data} }`)).toBe(data);
});
