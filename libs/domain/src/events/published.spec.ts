import fc from 'fast-check';
import { DATA_DEPTH, PublishedJson } from './published';

const indent = fc.constantFrom('', ' ', '\t', '\r\n ');
const value = fc.jsonValue({ stringUnit: fc.constantFrom('"', '\\', ',', ':', '{', ']', 'é', ' ', '\n', '\u0001') });
const data = fc.dictionary(fc.constantFrom('a', 'data', 'index', 'recipient'), value, { noNullPrototype: true });

function succeeds(work) {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}

function dataOf(text) {
  const json = new PublishedJson();
  const event = json.parse(Buffer.from(text), DATA_DEPTH.event);
  return { written: json.bytesOf(event.data).toString(), recipient: event.data.recipient };
}

test('the data of each event of any batch is what was in it, and so is its recipient', () => {
  const event = fc.record({ before: value, data, after: value }, { requiredKeys: ['data'] });
  const property = fc.property(fc.array(event), value, indent, (events, other, space) => {
    const text = ` ${JSON.stringify({ other, events, data: other }, null, space)}\n`;
    const json = new PublishedJson();
    const read = json.parse(Buffer.from(text), DATA_DEPTH.batch).events;
    const expected = JSON.parse(text).events.map(({ data }) => data);
    expect(read.map(({ data }) => JSON.parse(json.bytesOf(data).toString()))).toEqual(expected);
    expect(read.map(({ data }) => data.recipient)).toEqual(
      expected.map(({ recipient }) => (typeof recipient === 'string' ? recipient : undefined)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('damaged data is refused exactly where JSON.parse refuses it', () => {
  const piece = fc.constantFrom('', ...'{}[]",:\\/-+.eE019utfnl \t\n\v\0é', '\\u00e', '\\u00E9', 'null', '1e5', '""');
  const edit = fc.record({ at: fc.nat(), removed: fc.nat(1), piece });
  const verdicts = { true: 0, false: 0 };
  const property = fc.property(data, indent, fc.array(edit, { maxLength: 2 }), (object, space, edits) => {
    let text = JSON.stringify(object, null, space);
    for (const { at, removed, piece } of edits)
      text = text.slice(0, at % text.length) + piece + text.slice((at % text.length) + removed);
    const isJson = succeeds(() => JSON.parse(text));
    verdicts[String(isJson)]++;
    return succeeds(() => new PublishedJson().parse(Buffer.from(text), DATA_DEPTH.data)) === isJson;
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(600);
});

test.each(['01', '-', '1.', '.5', '1e', '1e+', '+1', 'tru', 'nul', '[1,]', '[,1]', '{"a":1,}', '{"a"}', '"\\x"', '[}'])(
  '%s is refused in the words of the parser',
  (bad) => expect(() => dataOf(`{"data":{"a":${bad}}}`)).toThrow(/^The body must be JSON in UTF-8: .*JSON/),
);

test('data is given as it was written, the last of two counts, and a byte order mark is dropped', () => {
  const written = '{"2":1.0, "1":12345678901234567890,"r\\u0065cipient":"a@example.test"}';
  expect(dataOf(`\uFEFF{"data":{},"d\\u0061ta" : ${written} }`)).toEqual({ written, recipient: 'a@example.test' });
});

test('bytes that are not UTF-8 are refused', () => {
  expect(() => dataOf(Buffer.from('{"data":{"a":"\xe9"}}', 'latin1'))).toThrow('UTF-8');
});

test('data past the limit of objects cannot pass for an earlier one', () => {
  expect(() => dataOf(`{${'"data":{},'.repeat(10_000)}"data":{"index":0}}`)).toThrow('too many times');
});
