import { types } from 'node:util';
import { VerificationError } from './verification-error';

/** Well above the largest payload: 1 MiB of data, or an email with a thousand attachments. */
export const MAX_BODY_BYTES = 8 * 1024 * 1024;

export function bytesOf(body: unknown): Buffer {
  if (typeof body === 'string') return Buffer.from(body);
  if (types.isUint8Array(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (types.isArrayBuffer(body)) return Buffer.from(body);
  throw new VerificationError(
    'parsed_body',
    'The signature covers the raw bytes, but the body is missing or already parsed. ' +
      'In Express, put this route before express.json(). In Nest, create the app with rawBody: true.',
  );
}

export async function readBody(stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new VerificationError('too_large', 'The body is over 8 MiB, which no webhook is.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
