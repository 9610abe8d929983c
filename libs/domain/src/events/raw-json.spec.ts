import fc from 'fast-check';
import { memberOf, membersOf, partsOf } from './raw-json';

const indent = fc.constantFrom('', ' ', '\t', '\r\n ');

test('the parts of any JSON parse to its elements and members', () => {
  const value = fc.jsonValue({ stringUnit: fc.constantFrom('"', '\\', ',', ':', '{', ']', 'é', ' ') });
  const property = fc.property(fc.array(value), fc.dictionary(fc.string(), value), indent, (array, object, space) => {
    const [arrayText, objectText] = [array, object].map((each) => ` ${JSON.stringify(each, null, space)}\n`);
    expect(partsOf(arrayText).map((part) => JSON.parse(part))).toEqual(JSON.parse(arrayText));
    expect(membersOf(objectText).map(({ name, value }) => [name, JSON.parse(value)])).toEqual(
      Object.entries(JSON.parse(objectText)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a member is given as it was written, and the last of two counts', () => {
  expect(memberOf('{"data":1,"d\\u0061ta" : {"2":1.0, "1":12345678901234567890} }', 'data')).toBe(
    '{"2":1.0, "1":12345678901234567890}',
  );
});
