import fc from 'fast-check';
import { compactJson, dataOf, elementsOfPages, joinJson, membersOf } from './raw-json';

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

test('joined parts stay as they were written', () => {
  const example = '{"id": 9007199254740993, "note": "$& é", "total": 1.50}';
  expect(joinJson({ at: new Date(0) }, { example })).toBe(`{"at":"1970-01-01T00:00:00.000Z","example":${example}}`);
  expect([joinJson({}, { a: '1.0' }), joinJson({ a: 1, b: undefined }, {})]).toEqual(['{"a":1.0}', '{"a":1}']);
});

test('compacting takes out only the space between tokens', () => {
  fc.assert(fc.property(value, indent, (json, space) => compactJson(written(json, space)) === JSON.stringify(json)));
});

test('a list is read to its last page', async () => {
  const pages = { first: '{"data":[1.0, {"a": 2}],"next_cursor":"b"}', b: '{"next_cursor":null,"data":[3]}' };
  const items = [];
  for await (const item of elementsOfPages(async (cursor = 'first') => pages[cursor])) items.push(item);
  expect(items).toEqual(['1.0', '{"a": 2}', '3']);
});
