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
  secret: { pattern: RegExp; words: string };
  keyOf: (secret: string) => string | Uint8Array;
}

const tagged = (value: string, separator: string, tag: string) =>
  value.split(separator).flatMap((part) => (part.trim().startsWith(tag) ? [part.trim().slice(tag.length)] : []));

function secondsOf(text: string, fault: string): number {
  if (!/^\d{1,12}$/.test(text)) throw new VerificationError('malformed_header', fault);
  return Number(text);
}

const TEXT_SECRET = { pattern: /^[!-~]{16,200}$/, words: '16 to 200 printable ASCII characters, with no space' };
const BASE64_SECRET = { pattern: /^(whsec_)?[A-Za-z0-9+/]{16,}={0,2}$/, words: 'base64, with or without whsec_' };

/** Each profile's scheme, where the names of the standard profile's headers begin with `headerPrefix`. */
export const schemesOf = (headerPrefix: string): Record<Profile, Scheme> => ({
  mailland: {
    header: 'X-MLND-Signature',
    encoding: 'hex',
    secret: TEXT_SECRET,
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
    secret: TEXT_SECRET,
    keyOf: (secret) => secret,
    read: (value) => ({ prefix: '', signatures: [value] }),
  },
  standard: {
    header: `${headerPrefix}-signature`,
    encoding: 'base64',
    secret: BASE64_SECRET,
    keyOf: (secret) => fromBase64(secret.replace(/^whsec_/, '')),
    read(value, header) {
      const time = header(`${headerPrefix}-timestamp`);
      const seconds = secondsOf(time, `${headerPrefix}-timestamp must be unix seconds.`);
      const id = header(`${headerPrefix}-id`);
      return { prefix: `${id}.${time}.`, seconds, signatures: tagged(value, ' ', 'v1,') };
    },
  },
});
