import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import {
  type AcceptedEmail,
  FairLimiter,
  inboundEvent,
  lifecycleEvent,
  type StoredEmail,
  Unavailable,
} from '@postern/domain';
import type { Job, OwnedPartition } from '@postern/kafka';
import type { Accepted, Writes } from '@postern/messages';
import { retryWhileUnavailable } from '@postern/runtime';
import { keysOf, ObjectStore } from '@postern/storage';
import { EventRouter } from '../events/event-router';
import { EmailClaims } from './email-claims';
import { EmailProcessor } from './email-processor';

const MIB = 1024 * 1024;
/** This is well over the deadline for DNS. Costly patterns on a long header can take minutes. */
const SLOW_MS = 10_000;

/** Takes an email from its acceptance to its deliveries. */
@Injectable()
export class EmailRouter {
  /**
   * Each size has its own limits, which bound memory and let small mail pass large. Most of the work is waiting, also
   * for DNS that a stranger can make hang, so one tenant gets half of a limit at most. Only `reading` holds whole
   * messages. An email has left it when its routes are matched, which a tenant's patterns can make slow.
   */
  private readonly limits = [
    { upTo: MIB / 4, all: new FairLimiter(256), reading: new FairLimiter(256) },
    { upTo: 4 * MIB, all: new FairLimiter(30), reading: new FairLimiter(15) },
    { upTo: 16 * MIB, all: new FairLimiter(12), reading: new FairLimiter(3) },
  ];
  private readonly largestLimits = { all: new FairLimiter(12), reading: new FairLimiter(1) };
  /** An email with a long header waits here, holding nothing, and is then read again. So it takes no other mail's place. */
  private readonly longHeaders = new FairLimiter(8, 24);

  constructor(
    private readonly claims: EmailClaims,
    private readonly processor: EmailProcessor,
    private readonly events: EventRouter,
    private readonly catalog: Catalog,
    private readonly store: ObjectStore,
  ) {}

  async work(job: Job<AcceptedEmail>, partition: OwnedPartition<Accepted>): Promise<void> {
    const { signal } = partition;
    const { all, reading } = this.limits.find(({ upTo }) => job.item.size_bytes <= upTo) ?? this.largestLimits;
    const storeUnder = (limit: FairLimiter, { takesLongHeader = false } = {}) => {
      const store = () => this.storeOnce(job.item, reading, takesLongHeader, signal);
      return limit.run(job.item.tenant_id, () => (signal.aborted ? undefined : retryWhileUnavailable(store, signal)));
    };
    const slowTimer = setTimeout(() => partition.noteSlow(job), SLOW_MS).unref();
    try {
      const email = (await storeUnder(all)) ?? (await storeUnder(this.longHeaders, { takesLongHeader: true }));
      if (!email) return;
      if (email.nonce === job.item.nonce) await this.deliver(email, job, partition);
      else partition.finish(job, 0);
    } catch (error) {
      if (!(error instanceof Unavailable)) await partition.reject(job, error);
    } finally {
      clearTimeout(slowTimer);
    }
  }

  /**
   * Gives the email's row. Its nonce is another's where this acceptance was a repeat, whose objects are then removed.
   * It gives nothing for a long header, unless it is told to take one.
   */
  private async storeOnce(
    accepted: AcceptedEmail,
    reading: FairLimiter,
    takesLongHeader: boolean,
    signal: AbortSignal,
  ): Promise<StoredEmail | undefined> {
    const known = await this.claims.find(accepted);
    // Emails that were looked up together share this query. A known email needs it too: its deliveries name the cache's
    // version, which must be no older than the one that chose their webhooks.
    await this.catalog.confirm([accepted.tenant_id]);
    if (known) {
      if (known.nonce !== accepted.nonce && accepted.stored) await this.store.delete(keysOf(accepted, []));
      return known;
    }
    const content = await reading.run(accepted.tenant_id, () => {
      if (signal.aborted) throw new Unavailable('The router', 'it is giving up the partition');
      return this.processor.readAndStore(accepted, takesLongHeader);
    });
    if (!content) return undefined;
    const processed = await this.processor.route(accepted, content, signal);
    const email = await this.claims.claim(processed);
    if (email.nonce !== processed.nonce || email.erasure)
      await this.store.delete(keysOf(processed, processed.email.attachments));
    return email;
  }

  private async deliver(
    email: StoredEmail,
    job: Job<AcceptedEmail>,
    partition: OwnedPartition<Accepted>,
  ): Promise<void> {
    const reports = email.reports.map((report) => lifecycleEvent(email, report));
    const deliveries = reports.reduce((sum, event) => sum + this.events.deliveriesOf(event), email.matches.length);
    const release = await partition.reserve(job, deliveries);
    try {
      const writes: Writes = new Set();
      for (const match of email.matches) this.events.deliver(inboundEvent(email, match), [match.webhook_id], writes);
      for (const event of reports) this.events.fanOut(event, writes);
      await Promise.all(writes);
      partition.finish(job, deliveries);
    } finally {
      release();
    }
  }
}
