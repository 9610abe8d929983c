import type { Report, SourceSettings } from '@postern/domain';
import type { KeyObject } from 'node:crypto';

export interface ProviderRequest {
  header: (name: string) => string;
  /** What follows the source's id in the URL, after a dot. */
  urlPassword?: string;
  /** Reads the body. Call it once, and after any check that the headers are enough for. */
  body: () => Promise<Buffer>;
}

/** What a check needs from outside. Each rejects with Unavailable where the provider should try again. */
export interface Services {
  /** A GET through the egress guard. */
  download: (url: string, maxBytes: number) => Promise<{ status: number; body: Buffer }>;
  /** The public key of the certificate at this URL, if there is one. */
  certificate: (url: string) => Promise<KeyObject | undefined>;
  /** Binds a token to the digest of a body until `expiresAt`. Gives false if it is bound to another. */
  claimToken: (claim: SignedToken) => Promise<boolean>;
}

export interface SignedToken {
  token: string;
  digest: string;
  signedAt: number;
  expiresAt: number;
  /** The provider sends the request again after a 503. */
  isRetried: boolean;
}

/** One of the provider's events. */
export interface Item {
  /** As the provider wrote it. */
  text: string;
  /** Undefined if the text is not JSON. */
  value: unknown;
  /** The same in each retry. Without it, the text tells a retry from a new event. */
  id?: string;
}

export interface ProviderMail {
  raw: Buffer;
  from?: string;
  to: string[];
  ip?: string;
  /** The provider's own result, in the words of RFC 7208. */
  spf?: string;
  /** The same in each retry. */
  id?: string;
}

/** What a request that passed its check brings. */
export interface Content {
  items?: Item[];
  mail?: ProviderMail;
  /** What was done with a request that brings neither. */
  note?: string;
}

export type LifecycleType = Report['type'] | 'opened' | 'clicked' | 'unsubscribed';

/** What an item means. Values are passed on as they were found, and those of the wrong kind are left out later. */
export interface Meaning {
  /** The provider's name for the event. */
  ownType: unknown;
  /** Absent where Postern has no type for it. */
  type?: LifecycleType;
  /** A date, or seconds since 1970. */
  time: unknown;
  messageId?: unknown;
  recipients: { address: unknown; status?: unknown; diagnostic?: unknown }[];
  /** The event is about only one of the recipients, and does not say which. */
  isAboutAny?: boolean;
  /** Absent where the provider does not say, so that the status and the diagnostic decide. */
  bounceType?: Report['bounce_type'];
  /** The sender's own fields. */
  custom?: unknown;
}

export interface Provider {
  /** The settings that its sources take. A source is made before the provider shows its secret, so that can wait. */
  settings: (keyof SourceSettings)[];
  /** The password is a part of the source's `url`, so that the provider needs no setting for it. */
  hasPasswordInUrl?: boolean;
  required?: (keyof SourceSettings)[];
  /** Whether it posts mail to an address of its own. */
  hasMailUrl?: boolean;
  /** A lower limit than the usual, for a provider whose requests must be parsed before they can be checked. */
  maxJsonBytes?: number;
  /** Why this cannot be one of its secrets. */
  objectToSecret?: (secret: string) => string | undefined;
  /** Throws an `unauthorized` Refusal unless the request is the provider's. */
  check: (request: ProviderRequest, settings: SourceSettings, services: Services) => Promise<Content>;
  map: (item: Record<string, unknown>) => Meaning;
}
