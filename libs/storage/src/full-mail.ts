import { Injectable } from '@nestjs/common';
import { type EmailRow, EmailStore } from '@postern/database';
import { FairLimiter, type FullContent, type FullMail, Refusal } from '@postern/domain';
import { hasStoredText, loadHeaderFields, MailReader } from '@postern/mail';
import { rawKey, textKey } from './keys';
import { ObjectStore } from './object-store';

/** How much of a large message is fetched for its header. */
const HEADER_BYTES = 256 * 1024;
const LARGE_BYTES = 4 * 1024 * 1024;

/** Reads what `mail_content: "full"` adds, at each attempt, so that no queue holds a copy of an email's text. */
@Injectable()
export class FullMailReader {
  /** The whole text of an email is in memory until it is cut, so few large ones are read at once. */
  private readonly limits = { small: new FairLimiter(16), large: new FairLimiter(1) };

  constructor(
    private readonly emails: EmailStore,
    private readonly store: ObjectStore,
    private readonly reader: MailReader,
  ) {}

  /** Gives nothing if the email is gone. */
  async read(tenantId: string, id: string): Promise<FullMail | undefined> {
    const row = await this.find(tenantId, id);
    if (!row) return undefined;
    const limit = this.limits[row.email.size_bytes > LARGE_BYTES ? 'large' : 'small'];
    try {
      const content = await limit.run(tenantId, () => this.contentOf(row));
      return { ...content, thread_id: await this.emails.threadIdOf(row) };
    } catch (error) {
      // An object is missing if the email was erased just now.
      if (error instanceof Refusal && !(await this.find(tenantId, id))) return undefined;
      throw error;
    }
  }

  private async find(tenantId: string, id: string): Promise<EmailRow | undefined> {
    return (await this.emails.findMany(tenantId, [id]))[0];
  }

  private async contentOf(row: EmailRow): Promise<FullContent> {
    const start = await this.store.read(rawKey(row), row.email.size_bytes > HEADER_BYTES ? HEADER_BYTES : undefined);
    // A message without stored text is shorter than HEADER_BYTES, so `start` is all of it.
    const textJson = await (hasStoredText(row.email)
      ? this.store.read(textKey(row))
      : this.reader.readText(start, row.tenant_id));
    const { fullContentOf } = await loadHeaderFields();
    return fullContentOf(start, await this.reader.shortenText(textJson, row.tenant_id));
  }
}
