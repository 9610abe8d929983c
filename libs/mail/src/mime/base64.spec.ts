import fc from 'fast-check';
import { splitMessage } from './parts';

async function decode(text: string) {
  const raw = Buffer.from(`Content-Type: image/png\r\nContent-Transfer-Encoding: base64\r\n\r\n${text}`, 'latin1');
  return (await splitMessage(raw)).parts[0].content;
}

test('base64 gives the same bytes whatever else stands between its digits, and also when it is padded midway', async () => {
  const piece = fc.uint8Array({ minLength: 1, maxLength: 40 }).map((bytes) => Buffer.from(bytes));
  const junk = fc.array(fc.tuple(fc.nat(), fc.constantFrom('\r\n', ' ', '!', '\0', '\xc1', '-', '_')), {
    maxLength: 5,
  });
  const property = fc.asyncProperty(fc.array(piece, { minLength: 1, maxLength: 2 }), junk, async (pieces, inserts) => {
    const characters = [...pieces.map((bytes) => bytes.toString('base64')).join('\r\n')];
    for (const [at, text] of inserts) characters.splice(at % (characters.length + 1), 0, text);
    expect(await decode(characters.join(''))).toEqual(Buffer.concat(pieces));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
