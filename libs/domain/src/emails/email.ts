import { z } from 'zod';
import { nameSchemas } from '../schema-names';

/** The shapes of an email as receivers see it. A field with no value is left out, never null. */

const optional = z.string().optional();
const mailbox = z.object({ address: z.string(), name: optional });
const check = z.object({ result: z.string() });

export const attachmentSchema = z.object({
  id: z.string(),
  file_name: z.string(),
  content_type: z.string(),
  size_bytes: z.int(),
  is_inline: z.boolean(),
  content_id: optional,
});

/** The API also says who wrote an attached message, and about what. */
export const storedAttachmentSchema = attachmentSchema.extend({
  message: z
    .object({ from: mailbox.optional(), subject: optional })
    .optional()
    .describe('The sender and subject of an attached message. Webhooks do not carry it.'),
});

export const emailSchema = z.object({
  id: z.string(),
  received_at: z.string(),
  size_bytes: z.int(),
  envelope: z.object({
    from: optional.describe('Absent for the null sender.'),
    to: z.array(z.string()),
    tag: optional,
  }),
  headers: z.object({
    from: mailbox.optional(),
    to: z.array(mailbox),
    cc: z.array(mailbox),
    subject: optional,
    message_id: optional,
    in_reply_to: optional,
    references: z.array(z.string()).optional(),
    reply_to: optional,
    date: optional,
  }),
  body: z.object({ text_preview: optional, has_text: z.boolean(), has_html: z.boolean() }),
  attachments: z.array(attachmentSchema),
  authentication: z.object({ spf: check, dkim: check, dmarc: check }),
  spam: z.object({ score: z.number(), is_spam: z.boolean(), reason: optional }),
  source: z.object({ ip: optional, hostname: optional }),
  automatic: z.enum(['auto_reply', 'bounce', 'complaint', 'list', 'generated']).optional(),
  parse_error: optional,
});

nameSchemas({
  Mailbox: mailbox,
  AuthenticationResult: check,
  Authentication: emailSchema.shape.authentication,
  EmailEnvelope: emailSchema.shape.envelope,
  EmailHeaders: emailSchema.shape.headers,
  EmailPreview: emailSchema.shape.body,
  EmailSource: emailSchema.shape.source,
  Spam: emailSchema.shape.spam,
  AttachedMessage: storedAttachmentSchema.shape.message.unwrap(),
  StoredAttachment: storedAttachmentSchema,
});

/** The full text of an email, which the API serves, and which a webhook carries only if it asks. */
export const emailTextSchema = z.object({ text: optional, html: optional, stripped_reply: optional });

export type Email = Omit<z.output<typeof emailSchema>, 'attachments'> & { attachments: Attachment[] };
export type EmailText = z.output<typeof emailTextSchema>;
/** What is read again from a message for a webhook with `mail_content: "full"`. */
export interface FullContent {
  body: EmailText & { truncated?: true };
  header_list: { name: string; value: string }[];
}
export type FullMail = FullContent & { thread_id: string };
export type Mailbox = z.output<typeof mailbox>;
export type Attachment = z.output<typeof storedAttachmentSchema>;
export type EmailHeaders = Email['headers'];
export type Authentication = Email['authentication'];
export type Spam = Email['spam'];
export type Automatic = NonNullable<Email['automatic']>;

/** What a delivery report or a complaint says about one recipient of the original message. */
export interface Report {
  type: 'delivered' | 'deferred' | 'bounced' | 'spam';
  recipient: string;
  message_id?: string;
  status?: string;
  diagnostic?: string;
  bounce_type?: 'hard' | 'soft';
  /** The `X-` fields of the original message, by their names in lower case. */
  custom_fields?: Record<string, string>;
}

export const MAX_MESSAGE_BYTES = 50 * 1024 * 1024;
export const MAX_RECIPIENTS = 1000;
