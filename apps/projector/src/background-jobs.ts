import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { StatsStore } from '@postern/database';
import { SECOND } from '@postern/domain';
import { repeatEvery } from '@postern/runtime';
import { Cancellations } from './cancellations';
import { Rebuilder } from './rebuild/rebuilder';
import { Retention } from './retention/retention';
import { Upgrade } from './upgrade';

/** A call for stats reads the notes that are not summed yet, and this bounds how many there are. */
const SUM_STATS_MS = 20 * SECOND;

/** What the projector does beside following the log. Each job finds in Postgres whether it is due. */
@Injectable()
export class BackgroundJobs implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stopping = new AbortController();
  private running: Promise<void>[] = [];

  constructor(
    private readonly stats: StatsStore,
    private readonly cancellations: Cancellations,
    private readonly rebuilder: Rebuilder,
    private readonly retention: Retention,
    private readonly upgrade: Upgrade,
  ) {}

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    const repeat = (ms: number, job: () => Promise<unknown>) =>
      repeatEvery(ms, signal, () =>
        job().catch((error: unknown) => {
          if (!signal.aborted) throw error;
        }),
      );
    this.running = [
      repeat(SECOND, () => this.upgrade.runIfLeft(signal)),
      repeat(SUM_STATS_MS, () => this.stats.sumChanges()),
      repeat(SECOND, () => this.cancellations.run(signal)),
      repeat(2 * SECOND, () => this.rebuilder.runIfAsked(signal)),
      repeat(2 * SECOND, () => this.retention.runIfDue(signal)),
    ];
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.running);
  }
}
