import type { Attachment, Authentication, Automatic, Email, EmailHeaders, Report, Spam } from '@postern/domain';

export interface ReaderOptions {
  /** `host:port` each. The system's servers by default. */
  dnsServers?: string[];
  rspamdUrl?: string;
  /** Domains whose ARC seal is believed. A few large forwarders by default. */
  trustedSealers?: string[];
  warn?: (message: string) => void;
}

/** A message's bytes, and what its transport said of it. */
export interface Message {
  raw: Buffer;
  /** Absent for the null sender. */
  from?: string;
  to: string[];
  ip?: string;
  helo?: string;
  /** The result of SPF at the provider that received the message. It counts where there is no `ip`. */
  spf?: string;
  /** Signatures expire by this time, in milliseconds, since a message may be read much later. Now by default. */
  receivedAt?: number;
  /** Tenants take turns in the reader's threads. */
  tenantId?: string;
}

export type Field = [name: string, value: string];

export type AttachedFile = Omit<Attachment, 'id'> & { content: Buffer };

/** The body in full. `plain` is its text, or else the text of its HTML. */
export interface BodyText {
  text?: string;
  html?: string;
  plain?: string;
  author?: EmailHeaders['from'];
}

/** What can be read from a message's bytes without any look-up. */
export interface Content {
  headers: EmailHeaders;
  /** Every top-level header field: the name in lower case, the value unfolded and decoded. */
  fields: Field[];
  body: Email['body'];
  text: BodyText;
  attachments: AttachedFile[];
  automatic?: Automatic;
  parse_error?: string;
  /** One for each recipient that a delivery report or a complaint names. */
  reports: Report[];
}

export interface Analysis extends Content {
  authentication: Authentication;
  arc: { result: string };
  spam: Spam;
  source: Email['source'];
}

/** The analysis in the form that a worker thread returns. */
export interface ReadResult extends Omit<Analysis, 'text'> {
  /** Present only if the text is to be stored. It is JSON in UTF-8, so that a large text stays out of the caller's heap. */
  textJson?: Buffer;
}
