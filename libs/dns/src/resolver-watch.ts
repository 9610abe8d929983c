import type { Resolver } from 'node:dns/promises';
import { createResolver } from './resolver';

/** A resolver has the root's name servers in its cache, so it gives them far sooner than this. */
const SILENT_AFTER_MS = 500;
/** However many look-ups hang, a resolver that answers is asked only this often. */
const ASK_EVERY_MS = 1000;

/**
 * A look-up times out in the same way whether the name's own servers are silent or this machine's resolver is. This tells
 * the two apart, by a question that depends on no endpoint's zone.
 */
export class ResolverWatch {
  private asking?: Resolver;
  private answeredAt = -Infinity;
  private unansweredSince?: number;

  constructor(private readonly servers: string[] | undefined) {}

  get isSilent(): boolean {
    return this.unansweredSince !== undefined && performance.now() - this.unansweredSince > SILENT_AFTER_MS;
  }

  async check(): Promise<void> {
    if (this.asking || performance.now() - this.answeredAt < ASK_EVERY_MS) return;
    this.asking = createResolver(this.servers, SILENT_AFTER_MS);
    this.unansweredSince ??= performance.now();
    // A refusal is an answer too, as from a resolver that knows only private names.
    const code = await this.asking.resolveNs('.').then(
      () => undefined,
      (error: unknown) => (error as NodeJS.ErrnoException).code,
    );
    this.asking = undefined;
    if (code === 'ETIMEOUT') return;
    this.unansweredSince = undefined;
    this.answeredAt = performance.now();
  }

  close(): void {
    this.asking?.cancel();
  }
}
