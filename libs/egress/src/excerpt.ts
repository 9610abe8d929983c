import { StringDecoder } from 'node:string_decoder';

export const EXCERPT_BYTES = 4096;

/** The start of an answer as text that Postgres and JSON can hold: at most 4 KB of UTF-8, with no NUL. */
export function excerpt(bytes: Buffer): string {
  const text = wholeCharacters(bytes).replaceAll('\0', '\uFFFD');
  // A replacement character takes three bytes where the answer had one.
  return Buffer.byteLength(text) > EXCERPT_BYTES ? wholeCharacters(Buffer.from(text)) : text;
}

function wholeCharacters(bytes: Buffer): string {
  return bytes.length < EXCERPT_BYTES ? bytes.toString() : new StringDecoder().write(bytes.subarray(0, EXCERPT_BYTES));
}
