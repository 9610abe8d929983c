import { LARGE_BODY_BYTES } from '@postern/api';
import { Refusal } from '@postern/domain';
import { gunzipSync, inflateSync } from 'node:zlib';
import { tooLarge } from './decoding';

/** Deflate cannot shrink anything by more than this. */
const MAX_RATIO = 1032;

interface Encoding {
  /** The most that the message will be allowed to grow to, which is known before it takes any room. */
  sizeOf: (message: Buffer, maxBytes: number) => number;
  decompress: (message: Buffer, size: number, maxBytes: number) => Buffer;
}

const withZlib =
  (inflate: typeof inflateSync): Encoding['decompress'] =>
  (message, size, maxBytes) => {
    try {
      return inflate(message, { maxOutputLength: Math.max(size, 1) });
    } catch (error) {
      if (error instanceof RangeError && size === maxBytes) throw tooLarge(maxBytes);
      throw new Refusal('malformed', 'The request could not be decompressed.');
    }
  };

/** Deflate names no size, so only trying shows that a message is small. Any other counts as the most that it could be. */
function inflatedSizeOf(message: Buffer): number {
  try {
    return inflateSync(message, { maxOutputLength: LARGE_BODY_BYTES }).length;
  } catch {
    return message.length * MAX_RATIO;
  }
}

/** By their names in `grpc-encoding`. */
export const ENCODINGS = {
  identity: { sizeOf: ({ length }) => length, decompress: (message) => message },
  // Its last four bytes name the size.
  gzip: {
    sizeOf: (message) => (message.length < 4 ? 0 : message.readUInt32LE(message.length - 4)),
    decompress: withZlib(gunzipSync),
  },
  deflate: {
    sizeOf: (message, maxBytes) => Math.min(inflatedSizeOf(message), maxBytes),
    decompress: withZlib(inflateSync),
  },
} satisfies Record<string, Encoding>;
