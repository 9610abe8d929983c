import { LARGE_BODY_BYTES } from '@postern/api';
import { Refusal } from '@postern/domain';
import { gunzipSync, inflateSync } from 'node:zlib';
import { tooLarge } from './decoding';

/** Deflate cannot shrink anything by more than this. */
const MAX_RATIO = 1032;

interface Measured {
  /** The most that the message will be allowed to grow to, which is known before it takes any room. */
  size: number;
  decompress: () => Buffer;
}

const asItIs = (message: Buffer): Measured => ({ size: message.length, decompress: () => message });

function withZlib(inflate: typeof inflateSync, message: Buffer, size: number, maxBytes: number): Measured {
  const decompress = () => {
    try {
      return inflate(message, { maxOutputLength: Math.max(size, 1) });
    } catch (error) {
      if (error instanceof RangeError && size === maxBytes) throw tooLarge(maxBytes);
      throw new Refusal('malformed', 'The request could not be decompressed.');
    }
  };
  return { size, decompress };
}

/** Its last four bytes name the size. */
const gzip = (message: Buffer, maxBytes: number): Measured =>
  withZlib(gunzipSync, message, message.length < 4 ? 0 : message.readUInt32LE(message.length - 4), maxBytes);

/** Deflate names no size, so only trying shows that a message is small. Any other counts as the most that it could be. */
function deflate(message: Buffer, maxBytes: number): Measured {
  try {
    return asItIs(inflateSync(message, { maxOutputLength: LARGE_BODY_BYTES }));
  } catch {
    return withZlib(inflateSync, message, Math.min(message.length * MAX_RATIO, maxBytes), maxBytes);
  }
}

/** By their names in `grpc-encoding`. */
export const ENCODINGS = { identity: asItIs, gzip, deflate };
