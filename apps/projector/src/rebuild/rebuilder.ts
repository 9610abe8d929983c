import { Injectable } from '@nestjs/common';
import {
  BacklogStore,
  Database,
  DeletionStore,
  DeliveryStore,
  EmailStore,
  EventStore,
  RebuildStore,
  RebuildTable,
  type Session,
  StatsStore,
  type WaitingDelivery,
} from '@postern/database';
import { type Answer, changeOf, heldRecord, type History, historyOf, type LogRecord } from '@postern/domain';
import { itemsOf, sizeOf, type Span, TopicReader } from '@postern/kafka';
import { type Detail, DETAILS, isEvent, LOG, type Topic } from '@postern/messages';
import { logger } from '@postern/runtime';

/** Rebuilds the projection from Kafka and the backlog. One that is cut short starts again, on whichever projector. */
@Injectable()
export class Rebuilder {
  constructor(
    private readonly database: Database,
    private readonly reader: TopicReader,
    private readonly rebuild: RebuildStore,
    private readonly backlog: BacklogStore,
    private readonly events: EventStore,
    private readonly deliveries: DeliveryStore,
    private readonly emails: EmailStore,
    private readonly stats: StatsStore,
    private readonly deletions: DeletionStore,
  ) {}

  async runIfAsked(signal: AbortSignal): Promise<void> {
    if (!(await this.rebuild.isRunning())) return;
    await this.database.withLock('rebuild', async (session) => {
      if (await this.rebuild.isRunning(session)) await this.run(session, signal);
    });
  }

  private async run(session: Session, signal: AbortSignal): Promise<void> {
    const [log, details] = [await this.reader.spans(LOG), await this.reader.spans(DETAILS)];
    // The details are read twice: for the deliveries, and then for the events that those need.
    const detailsAgain = details.map((span) => ({ ...span }));
    const total = sizeOf([...log, ...details, ...detailsAgain]);
    let done = 0;
    await this.rebuild.setProgress(done, total, session);
    logger.info('Rebuilding the projection');

    const read = async <T>(topic: Topic<T>, spans: Span[], take: (items: T[]) => Promise<void>, counts = true) => {
      for await (const records of this.reader.read(topic, spans)) {
        signal.throwIfAborted();
        await take(itemsOf(topic, records));
        if (counts) await this.rebuild.setProgress((done += records.length), total, session);
      }
    };

    const table = await RebuildTable.create(session, this.deliveries);
    await read(LOG, log, (records) => table.fold(records.map(historyOfRecord), true));
    await read(DETAILS, details, (items) => table.fold(historiesIn(items), true));
    for await (const rows of this.backlogPages(session, signal)) await table.addWaiting(rows.map(historyOfWaiting));
    await table.applyToProjection(async () => {
      const ends = await this.reader.spans(DETAILS);
      for (const span of details) span.to = ends[span.partition]?.to ?? span.to;
      await read(DETAILS, details, (items) => table.fold(historiesIn(items), false), false);
    }, signal);

    await read(DETAILS, detailsAgain, (items) => this.restore(session, items));
    for await (const rows of this.backlogPages(session, signal)) await this.events.restoreFromBacklog(rows, session);
    await this.deletions.repeatErasuresOfEvents(session);
    await this.stats.recount(session);
    await this.rebuild.finish(session);
    logger.info('Rebuilt the projection');
  }

  /** What aged out or was erased stays gone. */
  private async restore(session: Session, items: Detail[]): Promise<void> {
    await this.events.restore(items.filter(isEvent), session);
    await this.restoreAnswers(
      session,
      items.filter((item) => item.kind === 'answer'),
    );
  }

  private async restoreAnswers(session: Session, answers: Answer[]): Promise<void> {
    if (answers.length === 0) return;
    const keys = answers.map(({ tenant_id, delivery_id }) => ({ tenant_id, id: delivery_id }));
    const deliveries = await this.deliveries.histories(keys, session);
    const erased = await this.emails.findErased(
      [...deliveries.values()].flatMap(({ tenant_id, email_id }) => (email_id ? { tenant_id, id: email_id } : [])),
    );
    await this.deliveries.addAnswers(
      answers.filter(({ delivery_id }) => !erased.has(deliveries.get(delivery_id)?.email_id ?? '')),
    );
  }

  /** Deliveries may have waited in the backlog for longer than the log is kept. */
  private async *backlogPages(session: Session, signal: AbortSignal): AsyncGenerator<WaitingDelivery[]> {
    for (
      let rows: WaitingDelivery[] = [];
      (rows = await this.backlog.pageForRebuild(rows.at(-1), session)).length > 0;
    ) {
      signal.throwIfAborted();
      yield rows;
    }
  }
}

const historyOfRecord = (record: LogRecord) => historyOf(changeOf(record));

const historiesIn = (items: Detail[]) => items.filter((item) => item.kind === 'change').map(historyOf);

/** With the lowest rank, so that anything which the log or the projection says counts for more. */
function historyOfWaiting({ delivery, reason, held_at }: WaitingDelivery): History {
  const change = changeOf(heldRecord(delivery, reason, held_at), delivery);
  return { ...historyOf(change), rank: -1, attempt_count: delivery.attempt - 1 };
}
