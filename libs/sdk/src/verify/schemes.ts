import { fromBase64 } from '../runtime/bytes';
import type { Profile } from './events';
import { VerificationError } from './verification-error';

/** What a request's headers say was signed. */
export interface SignedFields {
  /** What comes before the body in the signed text. */
  prefix: string;
  /** Unix time, where the profile signs one. */
  seconds?: number;
  signatures: string[];
}

export interface Scheme {
  header: string;
  encoding: 'hex' | 'base64';
  read: (value: string, header: (name: string) => string) => SignedFields;
  keyOf: (secret: string) => string | Uint8Array;
}

const tagged = (value: string, separator: string, tag: string) =>
  value.split(separator).flatMap((part) => (part.trim().startsWith(tag) ? [part.trim().slice(tag.length)] : []));

function secondsOf(text: string, fault: string): number {
  if (!/^\d{1,12}$/.test(text)) throw new VerificationError('malformed_header', fault);
  return Number(text);
}

export const SCHEMES: Record<Profile, Scheme> = {
  mailland: {
    header: 'X-MLND-Signature',
    encoding: 'hex',
    keyOf: (secret) => secret,
    read(value) {
      const time = tagged(value, ',', 't=').join();
      const seconds = secondsOf(time, 'X-MLND-Signature must be t=<unix seconds>,v1=<hex>, with one t.');
      return { prefix: `${time}.`, seconds, signatures: tagged(value, ',', 'v1=') };
    },
  },
  sendhq: {
    header: 'X-SendHQ-Signature',
    encoding: 'hex',
    keyOf: (secret) => secret,
    read: (value) => ({ prefix: '', signatures: [value] }),
  },
  standard: {
    header: 'webhook-signature',
    encoding: 'base64',
    keyOf: (secret) => fromBase64(secret.slice('whsec_'.length)),
    read(value, header) {
      const time = header('webhook-timestamp');
      const seconds = secondsOf(time, 'webhook-timestamp must be unix seconds.');
      return { prefix: `${header('webhook-id')}.${time}.`, seconds, signatures: tagged(value, ' ', 'v1,') };
    },
  },
};
