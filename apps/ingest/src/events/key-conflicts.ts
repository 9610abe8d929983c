import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { EventKeyStore } from '@postern/database';
import { type Event, fingerprintOf, messageOf, Refusal } from '@postern/domain';
import { Batcher, sleep, warnThrottled, withTimeout } from '@postern/runtime';

/** The longest that a publish waits for Postgres. It is also the pause between tries while Postgres is down. */
const WAIT_MS = 250;

interface LookUp {
  event: Event;
  /** The fingerprint of the event that has the key already. */
  claimed?: number;
}

/** Tells a publisher at once that its idempotency key belongs to another event. What this misses, the router keeps. */
@Injectable()
export class KeyConflicts implements OnModuleDestroy {
  private readonly lookUps = new Batcher<LookUp>({
    lingerMs: 'while items keep coming',
    write: (lookUps) => this.lookUp(lookUps),
  });
  private readonly stopping = new AbortController();
  private isUp = true;

  constructor(private readonly store: EventKeyStore) {}

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  async refuseIfConflicting(event: Event): Promise<void> {
    if (!this.isUp) return;
    const lookUp: LookUp = { event };
    await this.lookUps.add(lookUp);
    if (lookUp.claimed === undefined || lookUp.claimed === fingerprintOf(event)) return;
    throw new Refusal(
      'conflict',
      `idempotency_key: belongs to ${event.id}, which has another event_type or other data. Give each new event a new key.`,
    );
  }

  private async lookUp(lookUps: LookUp[]): Promise<void> {
    if (!this.isUp) return;
    try {
      const events = lookUps.map(({ event }) => event);
      const claimed = await withTimeout(WAIT_MS, 'Postgres', this.store.find(events));
      for (const lookUp of lookUps) lookUp.claimed = claimed.get(lookUp.event.id)?.fingerprint ?? undefined;
    } catch (error) {
      warnThrottled(`Idempotency keys are not checked before the answer: ${messageOf(error)}`);
      void this.skipUntilUp();
    }
  }

  private async skipUntilUp(): Promise<void> {
    const answers = () => this.store.find([]).then(Boolean, () => false);
    this.isUp = false;
    while (!(await answers()) && (await sleep(WAIT_MS, this.stopping.signal)));
    this.isUp = true;
  }
}
