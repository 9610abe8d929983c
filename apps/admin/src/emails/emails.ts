import { Injectable } from '@nestjs/common';
import { type EmailRow, EmailStore, type FoundEmail, OldMailStore } from '@postern/database';
import { emailMatchSchema, emailSchema, emailTextSchema, nameSchemas, storedAttachmentSchema } from '@postern/domain';
import { hasStoredText, MailReader } from '@postern/mail';
import { attachmentKey, Downloads, ObjectStore, rawKey, textKey } from '@postern/storage';
import { z } from 'zod';
import { type Page, pageFrom } from '../resources/paging';
import { notFound } from '../resources/resource';
import { emailJson } from './email-json';
import type { EmailQuery } from './email-query';

export const emailSummary = emailSchema.extend({
  attachments: z.array(storedAttachmentSchema),
  arc: z.object({ result: z.string() }),
  matches: z
    .array(emailMatchSchema)
    .describe('The webhooks that it went to, each with the first route that led there.'),
  blocked: z.literal(true).optional().describe('Routes blocked it for all its recipients.'),
});

export const emailView = emailSummary.extend({
  routes: z
    .array(emailMatchSchema.shape.route.unwrap())
    .optional()
    .describe('The first 100 routes that ran, with a webhook or not. Mail from before 0.3.0 has none.'),
  thread_id: z.string().describe('The same for every email of a conversation.'),
  body: emailSchema.shape.body.extend(emailTextSchema.shape),
  attachments: z.array(storedAttachmentSchema.extend({ download_url: z.string() })),
});

nameSchemas({ EmailSummary: emailSummary, EmailDetail: emailView });

type EmailSummary = z.output<typeof emailSummary>;

const summaryOf = ({ email, arc, matches, blocked }: FoundEmail): EmailSummary => ({
  ...email,
  arc: { result: arc },
  matches,
  ...(blocked && { blocked }),
});

/** Emails are primary data, written before their first delivery, so nothing here waits for the projection. */
@Injectable()
export class Emails {
  constructor(
    private readonly emails: EmailStore,
    private readonly store: ObjectStore,
    private readonly downloads: Downloads,
    private readonly reader: MailReader,
    private readonly oldMail: OldMailStore,
  ) {}

  async list(tenantId: string, query: EmailQuery): Promise<Page<EmailSummary>> {
    const { from, to, subject, message_id, q } = query;
    if ([from, to, subject, message_id, q].some(Boolean)) await this.oldMail.prepareSearch(tenantId);
    const { rows, limit } = await this.emails.search(tenantId, query);
    return pageFrom(rows, 'received_at', limit, summaryOf);
  }

  async row(tenantId: string, id: string): Promise<EmailRow> {
    const [row] = await this.emails.findMany(tenantId, [id]);
    if (!row) throw notFound('email', id);
    return row;
  }

  /** Gives an `emailView` as JSON. */
  async get(tenantId: string, id: string): Promise<Buffer> {
    const row = await this.row(tenantId, id);
    const textJson = hasStoredText(row.email)
      ? await this.store.read(textKey(row))
      : await this.reader.readText(await this.store.read(rawKey(row)), tenantId);
    const view: z.output<typeof emailView> = {
      ...summaryOf(row),
      routes: row.routes ?? undefined,
      thread_id: await this.emails.threadIdOf(row),
      attachments: await this.downloads.sign(row, row.email.attachments),
    };
    return emailJson(view, textJson);
  }

  async raw(tenantId: string, id: string): ReturnType<ObjectStore['open']> {
    return this.store.open(rawKey(await this.row(tenantId, id)));
  }

  async downloadUrl(tenantId: string, id: string, attachmentId: string): Promise<string> {
    const row = await this.row(tenantId, id);
    return this.downloads.urlOf(row, attachmentOf(row, attachmentId));
  }

  async attachment(tenantId: string, id: string, attachmentId: string): ReturnType<ObjectStore['open']> {
    const row = await this.row(tenantId, id);
    return this.store.open(attachmentKey(row, attachmentOf(row, attachmentId).id));
  }
}

function attachmentOf({ email }: EmailRow, id: string) {
  const attachment = email.attachments.find((candidate) => candidate.id === id);
  if (!attachment) throw notFound('attachment', id);
  return attachment;
}
