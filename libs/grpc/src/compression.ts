import { Refusal } from '@postern/domain';
import { gunzipSync, inflateSync } from 'node:zlib';
import { tooLarge } from './decoding';

/** Deflate cannot shrink anything by more than this. */
const MAX_RATIO = 1032;

interface Encoding {
  /** The most that the message will be allowed to grow to, which is known before any of it is decompressed. */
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

/** By their names in `grpc-encoding`. */
export const ENCODINGS = {
  identity: { sizeOf: ({ length }) => length, decompress: (message) => message },
  // Its last four bytes name the size.
  gzip: {
    sizeOf: (message) => (message.length < 4 ? 0 : message.readUInt32LE(message.length - 4)),
    decompress: withZlib(gunzipSync),
  },
  deflate: {
    sizeOf: ({ length }, maxBytes) => Math.min(length * MAX_RATIO, maxBytes),
    decompress: withZlib(inflateSync),
  },
} satisfies Record<string, Encoding>;
