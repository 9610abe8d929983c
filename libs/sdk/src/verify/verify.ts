import { parseJson } from '../json/exact-json';
import { ENCODINGS, textOf } from '../runtime/bytes';
import { hmac, isEqual } from '../runtime/node';
import type { Profile, WebhookEvent } from './events';
import { bytesOf } from './raw-body';
import { type SignedFields, type Scheme, schemesOf } from './schemes';
import { senders, signedWebhookId } from './senders';
import { VerificationError } from './verification-error';

export type RawBody = Uint8Array | ArrayBuffer | string;

/** Node's `request.headers`, a plain object in any case, or Fetch's `Headers`. */
export type RequestHeaders = Record<string, string | string[] | undefined> | Iterable<[string, string]>;

export interface VerifyOptions<P extends Profile = 'mailland'> {
  /** The webhook's secret, or several while it is rotated. Unset entries of a list are ignored. */
  secret: string | undefined | readonly (string | undefined)[];
  /** The webhook's profile, `mailland` by default. It is never guessed from the request, which is not yet trusted. */
  profile?: P;
  /** The webhook's `header_prefix`, for the `standard` profile. `webhook` by default. */
  headerPrefix?: string;
  /** How far the signed time may be from `now`. 300 by default. `sendhq` signs no time. */
  toleranceSeconds?: number;
  now?: Date;
}

const SHAPES = {
  hex: { pattern: /^[0-9a-f]{64}$/, words: '64 lower-case hex digits' },
  base64: { pattern: /^[A-Za-z0-9+/]{43}=$/, words: '44 characters of base64' },
};

/** Checks that Postern sent this request, and gives its event. Otherwise it throws a `VerificationError`. */
export function verify<P extends Profile = 'mailland'>(
  body: RawBody,
  headers: RequestHeaders,
  { secret, profile, headerPrefix = 'webhook', toleranceSeconds = 300, now = new Date() }: VerifyOptions<P>,
): WebhookEvent<P> {
  const schemes = schemesOf(headerPrefix.trim().replace(/-$/, ''));
  const scheme = schemeOf(profile ?? 'mailland', schemes);
  const secrets = secretsOf(secret, scheme);
  const bytes = bytesOf(body);
  const values = valuesOf(headers);
  const { prefix, seconds, signatures } = signedFieldsOf(scheme, schemes, values);

  const signer = secrets.find((candidate) => {
    const expected = ENCODINGS[scheme.encoding](hmac(scheme.keyOf(candidate), prefix, bytes));
    return signatures.some((signature) => isEqual(signature, expected));
  });
  if (!signer) {
    throw new VerificationError(
      'mismatch',
      "The signature does not match. Check that the secret is this webhook's, whole, and that the body is the bytes received.",
    );
  }

  const drift = seconds === undefined ? 0 : Math.abs(Math.floor(now.getTime() / 1000) - seconds);
  // The comparison is negated, so that a tolerance of NaN refuses the request.
  if (!(drift <= toleranceSeconds)) {
    throw new VerificationError(
      'stale',
      `The signed time is ${drift} seconds from this clock, and ${toleranceSeconds} are allowed. Check the clock.`,
    );
  }
  const event = parse(bytes);
  const webhookId = signedWebhookId(values, signer);
  if (typeof event === 'object' && event) senders.set(event, { webhookId, secret: signer, secrets });
  return event as WebhookEvent<P>;
}

function parse(bytes: Uint8Array): unknown {
  try {
    return parseJson(textOf(bytes));
  } catch {
    throw new VerificationError('malformed_body', 'The body is signed, but it is not JSON.');
  }
}

function schemeOf(profile: Profile, schemes: Record<Profile, Scheme>): Scheme {
  if (Object.hasOwn(schemes, profile)) return schemes[profile];
  throw new TypeError(`profile must be one of ${Object.keys(schemes).join(', ')}.`);
}

function secretsOf(given: VerifyOptions['secret'], { secret: { pattern, words } }: Scheme): string[] {
  const secrets = [given].flat().flatMap((secret) => (secret?.trim() ? [secret.trim()] : []));
  if (secrets.length > 0 && secrets.every((secret) => pattern.test(secret))) return secrets;
  const fault = secrets.length > 0 ? 'A secret is malformed' : 'No secret is set';
  throw new VerificationError('bad_secret', `${fault}. Give the webhook's whole secret: ${words}.`);
}

function valuesOf(headers: RequestHeaders): Map<string, string | undefined> {
  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  return new Map(entries.map(([name, value]) => [name.toLowerCase(), value?.toString().trim()]));
}

function signedFieldsOf(
  scheme: Scheme,
  schemes: Record<Profile, Scheme>,
  values: Map<string, string | undefined>,
): SignedFields {
  const header = (name: string) => {
    const value = values.get(name.toLowerCase());
    if (value) return value;
    const other = Object.entries(schemes).find(([, it]) => it !== scheme && values.get(it.header.toLowerCase()));
    const hint = other ? ` The request is signed for the ${other[0]} profile: set the profile option.` : '';
    throw new VerificationError('missing_header', `The ${name} header is missing.${hint}`);
  };

  const signed = scheme.read(header(scheme.header), header);
  const { pattern, words } = SHAPES[scheme.encoding];
  const signatures = signed.signatures.filter((signature) => pattern.test(signature));
  if (signatures.length > 0) return { ...signed, signatures };
  const [first] = signed.signatures;
  const found = first === undefined ? 'no v1 signature' : `a signature of ${first.length} characters`;
  throw new VerificationError('malformed_header', `${scheme.header} holds ${found}, where ${words} are expected.`);
}
