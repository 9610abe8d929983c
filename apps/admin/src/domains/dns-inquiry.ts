import type { MxRecord } from 'node:dns';
import { Resolver } from 'node:dns/promises';
import { Unavailable } from '@postern/domain';

/** DNS has answered, and the answer is "none". A name too long to exist counts too. */
const NO_RECORD = new Set<string | undefined>(['ENOTFOUND', 'ENODATA', 'EBADNAME']);

/** Look-ups that share one deadline and no cache. An absent record is an empty list; dead DNS is Unavailable. */
export class DnsInquiry {
  private readonly resolver = new Resolver({ timeout: 1500, tries: 3 });
  private over = false;

  static async run<T>(
    options: { servers?: string[]; deadlineMs: number },
    work: (inquiry: DnsInquiry) => Promise<T>,
  ): Promise<T> {
    const inquiry = new DnsInquiry();
    if (options.servers?.length) inquiry.resolver.setServers(options.servers);
    const timer = setTimeout(() => inquiry.end(), options.deadlineMs);
    try {
      return await work(inquiry);
    } finally {
      clearTimeout(timer);
      inquiry.end();
    }
  }

  async txt(name: string): Promise<string[]> {
    const records = await this.ask(name, () => this.resolver.resolveTxt(name));
    return records.map((pieces) => pieces.join('').trim());
  }

  /** Most preferred first. */
  async mx(name: string): Promise<MxRecord[]> {
    const records = await this.ask(name, () => this.resolver.resolveMx(name));
    return records
      .map(({ priority, exchange }) => ({ priority, exchange: exchange.toLowerCase() }))
      .sort((a, b) => a.priority - b.priority);
  }

  async addresses(name: string): Promise<string[]> {
    const v4 = await this.ask(name, () => this.resolver.resolve4(name));
    return v4.length > 0 ? v4 : this.ask(name, () => this.resolver.resolve6(name));
  }

  private async ask<T>(name: string, query: () => Promise<T[]>): Promise<T[]> {
    let code: string | undefined = 'ECANCELLED';
    try {
      if (!this.over) return await query();
    } catch (error) {
      code = (error as NodeJS.ErrnoException).code;
    }
    if (NO_RECORD.has(code)) return [];
    throw new Unavailable(`DNS for ${name}`, code === 'ECANCELLED' ? 'no answer in time' : code);
  }

  private end(): void {
    this.over = true;
    this.resolver.cancel();
  }
}
