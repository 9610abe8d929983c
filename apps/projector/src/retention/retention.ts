import { Injectable } from '@nestjs/common';
import {
  AuditStore,
  Database,
  DeletionStore,
  HistoryExpiryStore,
  PollStore,
  ReplayJobStore,
  RetentionRun,
  RetentionStore,
  type Session,
  StatsStore,
  UpgradeStore,
} from '@postern/database';
import { DAY, SECOND } from '@postern/domain';
import { Lag } from '@postern/kafka';
import { ACCEPTED, ACCEPTED_MAIL, DETAILS } from '@postern/messages';
import { sleep, Settings } from '@postern/runtime';
import { MailExpiry } from './mail-expiry';

/** It stands for all the tenants that are not held back. */
const NO_TENANT = '';

/** Deletes what is older than the retention period, and what deleted tenants left. One projector does it at a time. */
@Injectable()
export class Retention {
  /**
   * A process does not wait for the hour to make its first run, since the setting may have been changed. Nor does it
   * wait after a run that failed, so that `/readyz` shows the fault for as long as it lasts.
   */
  private mustRun = true;

  constructor(
    private readonly settings: Settings,
    private readonly database: Database,
    private readonly lag: Lag,
    private readonly mail: MailExpiry,
    private readonly schedule: RetentionStore,
    private readonly history: HistoryExpiryStore,
    private readonly upgrade: UpgradeStore,
    private readonly replayJobs: ReplayJobStore,
    private readonly polls: PollStore,
    private readonly audit: AuditStore,
    private readonly stats: StatsStore,
    private readonly deletions: DeletionStore,
  ) {}

  async runIfDue(signal: AbortSignal): Promise<void> {
    const { mustRun } = this;
    if (!(await this.schedule.isDue(mustRun))) return;
    this.mustRun = true;
    await this.database.withLock('retention', async (session) => {
      if (!(await this.schedule.isDue(mustRun, session))) return;
      const started = new Date();
      const horizon = await this.begin(session, started);
      const lateTenants = await this.catchUp(signal);

      const run = new RetentionRun(session, horizon, started, lateTenants, signal);
      // A delivery that the upgrade has yet to move may need any event.
      if (!(await this.upgrade.isUnderWay(session))) await this.history.expire(run);
      for (const store of [this.replayJobs, this.audit, this.stats, this.deletions]) {
        await store.expire(run);
      }
      await this.polls.expire(run);
      await this.mail.expire(run);
      await this.schedule.finish(session);
    });
    this.mustRun = false;
  }

  private async begin(session: Session, now: Date): Promise<Date> {
    const last = await this.schedule.lastRun(session);
    const { retention_days } = this.settings.values;
    // One replica that was started without the setting must not delete history.
    const days = this.settings.isGiven('retention_days') ? retention_days : Math.max(retention_days, last.days);
    const horizon = new Date(now.getTime() - days * DAY);
    await this.schedule.begin(days, horizon, session);
    return horizon;
  }

  /**
   * Postgres tells what is needed only once it has all that was accepted and logged before the run began. A tenant that
   * is held back may take days for that, so it is not waited for. This gives those tenants.
   */
  private async catchUp(signal: AbortSignal): Promise<Set<string>> {
    const isReached = await this.lag.mark([ACCEPTED, ACCEPTED_MAIL, DETAILS], NO_TENANT);
    const heldBack = async () =>
      (await this.lag.heldBack()).flatMap(({ tenant_id, group }) => (group.endsWith('router') ? tenant_id : []));
    for (;;) {
      const before = await heldBack();
      if (await isReached()) return new Set([...before, ...(await heldBack())]);
      await sleep(SECOND, signal);
      signal.throwIfAborted();
    }
  }
}
