import { Injectable } from '@nestjs/common';
import { BacklogStore } from '@postern/database';
import { nameSchemas, SECOND } from '@postern/domain';
import { Lag } from '@postern/kafka';
import { withTimeout } from '@postern/runtime';
import { z } from 'zod';
import { timestamp } from '../resources/paging';
import { DeadLetters } from './dead-letters';

export const systemView = z.object({
  consumers: z.array(z.object({ group: z.string(), topic: z.string(), lag: z.int().describe('In records.') })),
  held_back: z
    .array(
      z.object({ tenant_id: z.string(), group: z.string(), topic: z.string(), lag: z.int().describe('In records.') }),
    )
    .describe('Tenants that have more work than their share, and how far each is behind the other tenants.'),
  tiers: z.array(z.object({ tier: z.string(), waiting: z.int().describe('In records, each of one or more retries.') })),
  backlog: z.object({ deliveries: z.int(), webhooks: z.int(), oldest_held_at: timestamp.nullable() }),
  dead_letters: z.int(),
});

nameSchemas({ SystemStatus: systemView });

type SystemView = z.output<typeof systemView>;

/** The client for Kafka waits for a minute where a broker hangs, which is just when the operator comes to look. */
export const READ_MS = 8 * SECOND;

/** Counting the backlog reads all of it. A count is reused for this many times as long as it took. */
const REUSE_FACTOR = 20;

/** How the whole installation is doing. */
@Injectable()
export class System {
  private counted?: { backlog: Promise<SystemView['backlog']>; staleAt: number };

  constructor(
    private readonly store: BacklogStore,
    private readonly lag: Lag,
    private readonly deadLetters: DeadLetters,
  ) {}

  async get(): Promise<SystemView> {
    const [[consumers, held_back, tiers], [backlog, dead_letters]] = await Promise.all([
      withTimeout(READ_MS, 'Kafka', Promise.all([this.lag.consumers(), this.lag.heldBack(), this.lag.tiers()])),
      // Counting dead letters needs Kafka too, so Postgres is named only if Kafka has answered above.
      withTimeout(READ_MS + SECOND, 'Postgres', Promise.all([this.backlog(), this.deadLetters.count()])),
    ]);
    return { consumers, held_back, tiers, backlog, dead_letters };
  }

  backlog(): Promise<SystemView['backlog']> {
    const started = performance.now();
    if (this.counted && started < this.counted.staleAt) return this.counted.backlog;
    const backlog = this.store.totals();
    const counted = (this.counted = { backlog, staleAt: started + 60_000 });
    backlog.then(
      () => (counted.staleAt = started + Math.min((performance.now() - started) * REUSE_FACTOR, 60_000)),
      () => (counted.staleAt = 0),
    );
    return backlog;
  }
}
