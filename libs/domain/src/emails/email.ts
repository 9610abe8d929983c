/** The shapes of an email as receivers see it. A field with no value is left out, never null. */

export interface Mailbox {
  address: string;
  name?: string;
}

export interface Envelope {
  /** Absent for the null sender. */
  from?: string;
  to: string[];
  tag?: string;
}

export interface EmailHeaders {
  from?: Mailbox;
  to: Mailbox[];
  cc: Mailbox[];
  subject?: string;
  message_id?: string;
  in_reply_to?: string;
  references?: string[];
  reply_to?: string;
  date?: string;
}

export interface Attachment {
  id: string;
  file_name: string;
  content_type: string;
  size_bytes: number;
  is_inline: boolean;
  content_id?: string;
}

export type Authentication = Record<'spf' | 'dkim' | 'dmarc', { result: string }>;

export interface Spam {
  score: number;
  is_spam: boolean;
  reason?: string;
}

export type Automatic = 'auto_reply' | 'bounce' | 'complaint' | 'list' | 'generated';

export interface Email {
  id: string;
  received_at: string;
  size_bytes: number;
  envelope: Envelope;
  headers: EmailHeaders;
  body: { text_preview?: string; has_text: boolean; has_html: boolean };
  attachments: Attachment[];
  authentication: Authentication;
  spam: Spam;
  source: { ip?: string; hostname?: string };
  automatic?: Automatic;
  parse_error?: string;
}

/** The full text of an email, which the API serves and no webhook carries. */
export interface EmailText {
  text?: string;
  html?: string;
  stripped_reply?: string;
}

/** What a delivery report or a complaint says about one recipient of the original message. */
export interface Report {
  type: 'delivered' | 'deferred' | 'bounced' | 'spam';
  recipient: string;
  message_id?: string;
  status?: string;
  diagnostic?: string;
  bounce_type?: 'hard' | 'soft';
}

export const MAX_MESSAGE_BYTES = 50 * 1024 * 1024;
export const MAX_RECIPIENTS = 1000;
