import { Splitter } from '@zone-eu/mailsplit';
import fc from 'fast-check';
import { finished } from 'node:stream/promises';
import { Outline } from './outline';

async function chunksOf(bytes: Buffer, restore = (view: Buffer) => view): Promise<string[]> {
  const chunks: string[] = [];
  const splitter = new Splitter({ ignoreEmbedded: true }).on('data', (chunk) => {
    const content = chunk.type === 'node' ? chunk.getHeaders() : restore(chunk.value);
    chunks.push(`${chunk.type} ${content.toString('latin1')}`);
  });
  await finished(splitter.end(bytes));
  return chunks;
}

const MULTIPART = (boundary: string) => `Content-Type: multipart/mixed; boundary=${boundary}`;
const line = fc.constantFrom(
  ...['', '', '', '\r', ' ', 'text', 'a -- b', '-- ', 'X-Field: value', MULTIPART('b')],
  ...['--a', '--a', '--a--', '\r--a', '--b', '--b--', '--a ', 'x\r--a'],
  ...['\r\n', '\n'].map((end) => Array<string>(12).fill('x'.repeat(76)).join(end)),
  ...['\r\n', '\n'].map((end) => ['', ...Array<string>(12).fill('X-Long: '.repeat(9))].join(end)),
);
const lines = fc.array(fc.tuple(line, fc.constantFrom('\r\n', '\r\n', '\n', '')), { maxLength: 30, size: 'max' });

test('the splitter finds the same in an outline as in the whole message', async () => {
  let shortened = 0;
  const isSame = fc.asyncProperty(fc.constantFrom('', `${MULTIPART('a')}\r\n\r\n`), lines, async (head, rest) => {
    const message = Buffer.from(head + rest.flat().join(''));
    const outline = new Outline(message);
    if (outline.bytes.length < message.length) shortened++;
    expect(await chunksOf(outline.bytes, (view) => outline.restore(view))).toEqual(await chunksOf(message));
  });
  await fc.assert(isSame, { numRuns: 500, seed: 1 });
  expect(shortened).toBeGreaterThan(250);
});
