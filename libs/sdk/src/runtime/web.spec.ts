import fc from 'fast-check';
import { ENCODINGS, fromBase64 } from './bytes';
import * as node from './node';
import * as web from './web';

const text = fc.string({ unit: 'grapheme' });
const bytes = fc.uint8Array({ maxLength: 200, size: 'max' });

test('a fetch runtime signs, hashes and compares as Node does', () => {
  const property = fc.property(fc.oneof(text, bytes), text, bytes, text, (key, prefix, body, other) => {
    const [inWeb, inNode] = [web, node].map(({ hmac, sha256, isEqual }) => [
      ENCODINGS.hex(hmac(key, prefix, body)),
      ENCODINGS.base64(sha256(prefix)),
      [prefix, other, `${prefix}\0`, prefix.slice(0, -1)].map((given) => isEqual(given, prefix)),
    ]);
    expect(inWeb).toEqual(inNode);
  });
  fc.assert(property, { seed: 1 });
});

test("a secret's base64 gives the key that Postern signs with", () => {
  const property = fc.property(fc.stringMatching(/^[A-Za-z0-9+/]{16,50}={0,2}$/), (secret) => {
    expect(ENCODINGS.hex(fromBase64(secret))).toBe(Buffer.from(secret, 'base64').toString('hex'));
  });
  fc.assert(property, { seed: 1 });
});
