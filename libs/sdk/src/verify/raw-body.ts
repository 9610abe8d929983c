import { type Bytes, utf8Of } from '../runtime/bytes';
import { asBytes } from '../runtime/node';
import { VerificationError } from './verification-error';

/** Well above the largest payload: 1 MiB of data, or an email with a thousand attachments. */
export const MAX_BODY_BYTES = 8 * 1024 * 1024;

export function bytesOf(body: unknown): Bytes {
  if (typeof body === 'string') return asBytes(utf8Of(body));
  // `instanceof` would miss the bytes of another realm, such as a test runner's.
  const kind = Object.prototype.toString.call(body);
  if (kind === '[object Uint8Array]') return asBytes(body as Uint8Array);
  if (kind === '[object ArrayBuffer]') return asBytes(new Uint8Array(body as ArrayBuffer));
  throw new VerificationError(
    'parsed_body',
    'The signature covers the raw bytes, but the body is missing or already parsed. ' +
      'In Express, put this route before express.json(). In Nest, create the app with rawBody: true.',
  );
}

export async function readBody(stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<Bytes> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new VerificationError('too_large', 'The body is over 8 MiB, which no webhook is.');
    chunks.push(chunk);
  }
  const body = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    body.set(chunk, offset);
    offset += chunk.length;
  }
  return asBytes(body);
}
