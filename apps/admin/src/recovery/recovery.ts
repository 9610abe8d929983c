import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { BacklogStore, Database, type DeliveryRow, RecoveryStore, type Session } from '@postern/database';
import { correspondentInData, type Deliverable, type Delivery, deliveryOf, earlyCancellation } from '@postern/domain';
import { Cluster, RetryingProducer, TopicReader } from '@postern/kafka';
import { CONFIG_VERSIONS, PUBLISH, READERS, sendToRetryTier, TOPICS, writeToLog } from '@postern/messages';
import { SetupError } from '@postern/runtime';
import { Originals } from '../replay/originals';
import { byTenant, MissingDeliveries } from './missing-deliveries';

export interface RecoveryReport {
  /** When the backup's newest event or email was accepted. */
  newest_input_at: Date | null;
  queued: number;
  /** They wait in the backlog, which is in the backup. */
  held: number;
  /** Their event is not in the backup, or their email was erased. */
  cancelled: number;
}

/** Gives an empty Kafka the work that a restored database shows as unfinished. */
@Injectable()
export class Recovery {
  constructor(
    private readonly database: Database,
    private readonly store: RecoveryStore,
    private readonly backlog: BacklogStore,
    private readonly catalog: Catalog,
    private readonly cluster: Cluster,
    private readonly reader: TopicReader,
    private readonly producer: RetryingProducer,
    private readonly originals: Originals,
    private readonly missing: MissingDeliveries,
  ) {}

  /** One that was cut short can be run again. What it then queues twice has the same ids. */
  async run(): Promise<RecoveryReport> {
    const report = await this.database.withLock('recovery', async (session) => {
      await this.refuseRunningServices();
      const used = await this.usedTopic();
      if (!used) await this.store.begin(session);
      else if (!(await this.store.isBegun(session))) {
        throw new SetupError(`Kafka is not empty: ${used} has had records. Recover only into new topics.`);
      }
      const times = await this.store.newest(session);
      await this.missing.add(times, session);
      const counts = await this.queueUnfinished(session);
      await this.store.finish(session);
      return { newest_input_at: times.input, ...counts, held: (await this.backlog.totals()).deliveries };
    });
    if (!report) throw new SetupError('Another recovery is running on this database.');
    return report;
  }

  private async refuseRunningServices(): Promise<void> {
    const names = new Set(READERS.map(([group]) => this.cluster.names.group(group)));
    const { groups } = await this.cluster.admin.describeGroups([...names]);
    const running = groups.find(({ members }) => members.length > 0);
    if (running) throw new SetupError(`${running.groupId} is running. Stop every service before you recover.`);
  }

  /** A platform may have begun to publish again, and that does no harm. */
  private async usedTopic(): Promise<string | undefined> {
    for (const topic of TOPICS.filter((topic) => topic !== PUBLISH && topic !== CONFIG_VERSIONS)) {
      if ((await this.reader.spans(topic)).some(({ to }) => to > 0)) return this.cluster.names.topic(topic);
    }
    return undefined;
  }

  private async queueUnfinished(session: Session): Promise<Pick<RecoveryReport, 'queued' | 'cancelled'>> {
    const counts = { queued: 0, cancelled: 0 };
    for await (const page of this.store.unfinished(session)) {
      const writes: Promise<void>[] = [];
      for (const [tenantId, rows] of byTenant(page)) {
        const originals = await this.originals.stored(tenantId, rows, session);
        const now = Date.now();
        for (const [index, row] of rows.entries()) {
          const original = originals[index];
          counts[original ? 'queued' : 'cancelled']++;
          writes.push(
            original
              ? sendToRetryTier(
                  this.producer,
                  this.deliveryOf(row, original),
                  row.next_attempt_at?.getTime() ?? now,
                  now,
                )
              : writeToLog(this.producer, earlyCancellation(row, 'cancelled', now)),
          );
        }
      }
      await Promise.all(writes);
    }
    return counts;
  }

  private deliveryOf(row: DeliveryRow, original: Deliverable): Delivery {
    const correspondent = row.email_id ? original.correspondent : correspondentInData(original.body);
    const event = {
      ...original,
      id: row.event_id,
      accepted_at: row.created_at.getTime(),
      replay_of: row.replay_of ?? undefined,
      correspondent: row.replay_of ? undefined : correspondent,
      // The history does not say whether the router had decided the webhook's filter.
      undecided: row.attempt_count === 0 ? new Set([row.webhook_id]) : undefined,
    };
    return { ...deliveryOf(event, row.webhook_id, this.catalog.version), attempt: row.attempt_count + 1 };
  }
}
