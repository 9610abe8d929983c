import fc from 'fast-check';
import { Readable } from 'node:stream';
import { batchesOf } from './batches';

async function read(text: string | Buffer, options = {}, chunkBytes = 65_536) {
  const bytes = Buffer.from(text);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) chunks.push(bytes.subarray(at, at + chunkBytes));
  const batches = [];
  for await (const batch of batchesOf(Readable.from(chunks), { encoding: 'utf-8', skip: 0, ...options })) {
    batches.push(batch);
  }
  return batches;
}

const textsOf = async (...input: Parameters<typeof read>) => (await read(...input)).flat().map(({ text }) => text);

const LAYOUTS = [
  (events: string[]) => events.join('\n'),
  (events: string[]) => `\ufeff${events.join('\r\n\r\n')}\r\n`,
  (events: string[]) => events.map((event) => `\ufeff${event},\n`).join(''),
  (events: string[]) => `[${events.join()}]`,
  (events: string[]) => events.map((event) => `[\n  ${event}\n]\n`).join(''),
  (events: string[]) => `{\n  "events" : [\n${events.join(',\n')}\n]\n}\n`,
];

test('gives each event untouched, in any layout and however the bytes are cut', async () => {
  const data = fc.dictionary(fc.constantFrom('events', '"]}', '\\', 'é🙂'), fc.jsonValue({ stringUnit: 'grapheme' }));
  const event = fc.tuple(data, fc.nat(2)).map(([data, indent]) => JSON.stringify({ data }, null, indent));
  const property = fc.asyncProperty(
    fc.array(event, { maxLength: 5 }),
    fc.constantFrom(...LAYOUTS),
    fc.integer({ min: 1, max: 40 }),
    async (events, layout, chunkBytes) => expect(await textsOf(layout(events), {}, chunkBytes)).toEqual(events),
  );
  await fc.assert(property, { seed: 1 });
});

test('with a type, an object is data even if it looks like a batch', async () => {
  expect(await textsOf('{"events": [{"n": 1.0}]}', { type: 'a.b' })).toEqual([
    '{"event_type":"a.b","data":{"events": [{"n": 1.0}]}}',
  ]);
});

test('reads the encoding that is named, and refuses bytes that do not fit it', async () => {
  const saved = Buffer.from('\ufeff{"name":"Zoë"}', 'utf16le');
  expect(await textsOf(saved, { encoding: 'utf-16le' })).toEqual(['{"name":"Zoë"}']);
  await expect(read(saved)).rejects.toThrow('--encoding utf-16le');
  await expect(read(Buffer.from('{"name":"Zoë"}', 'latin1'))).rejects.toThrow('not all utf-8');
});

test('keeps each batch within the limits on events and on bytes', async () => {
  const sizesOf = async (text: string) => (await read(text)).map(({ length }) => length);
  expect(await sizesOf('{}\n'.repeat(2001))).toEqual([1000, 1000, 1]);
  expect(await sizesOf(`{"a":"${'é'.repeat(500_000)}"}\n`.repeat(17))).toEqual([16, 1]);
});

test.each([
  ['{}\n{"a":1,}\n{}', /^Line 2: .* not JSON/],
  ['{}\n{"a":{"b":1}\n{}\n', /^Line 2: .* never closed/],
  ['{}\n\n{"a":"b}\n{}', /^Line 3: a string is not closed/],
  ['[{},\n{}', /^Line 2: .* cut short/],
  ['{"events":[{}],"more":1}', /^Line 1: expected a JSON object/],
  ['{}\nevent_type,data', /^Line 2: expected a JSON object/],
  [`{}\n{"a":"${'x'.repeat(1_100_000)}"}`, /^Line 2: .* over the limit/],
])('names the line of fault %#', (text, message) => expect(read(text)).rejects.toThrow(message));
