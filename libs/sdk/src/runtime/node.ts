// All that the SDK takes from Node. The build for fetch runtimes has web.ts in the place of this file.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { Bytes } from './bytes';

export const asBytes = (view: Uint8Array): Bytes => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

export const sha256 = (text: string): Uint8Array => createHash('sha256').update(text).digest();

export const hmac = (key: string | Uint8Array, prefix: string, body: string | Uint8Array): Uint8Array =>
  createHmac('sha256', key).update(prefix).update(body).digest();

/** Takes the same time wherever the two differ. */
export function isEqual(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
