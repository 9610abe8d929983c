// What node.ts does, for fetch runtimes. Web Crypto would make `verify` asynchronous there, and a caller who forgot
// to await it would accept forgeries.
import { hmac as nobleHmac } from '@noble/hashes/hmac';
import { sha256 as nobleSha256 } from '@noble/hashes/sha2';
import type { Bytes } from './bytes';
import type * as node from './node';

export const asBytes: typeof node.asBytes = (view) => view as Bytes;

export const sha256: typeof node.sha256 = (text) => nobleSha256(text);

export const hmac: typeof node.hmac = (key, prefix, body) =>
  nobleHmac.create(nobleSha256, key).update(prefix).update(body).digest();

export const isEqual: typeof node.isEqual = (given, expected) => {
  let difference = given.length ^ expected.length;
  for (let index = 0; index < expected.length; index++) {
    difference |= given.charCodeAt(index) ^ expected.charCodeAt(index);
  }
  return difference === 0;
};
