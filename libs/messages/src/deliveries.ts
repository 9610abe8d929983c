import {
  changeOf,
  type Deliverable,
  type Delivery,
  deliveryOf,
  isNotice,
  type LogRecord,
  nextTier,
  queuedRecord,
} from '@postern/domain';
import { type ChangeItem, DELIVERIES, DETAILS, LOG, partitionOf, RETRIES, type Topic } from './topics';

export interface Producer {
  readonly partitions: number;
  /** Resolves once the item is durable. */
  send<T>(topic: Topic<T>, item: T): Promise<void>;
}

/** The writes that one piece of work caused. Items of a batch share a promise, so there are few. */
export type Writes = Set<Promise<void>>;

/** From this size on, it pays to sort an event's deliveries by partition, so that they share one copy of the body. */
export const LARGE_BODY_BYTES = 8 * 1024;

/** The time in microseconds, so that it also rises from one process to the next. */
let routedOrder = 0;

/** Has the event stored, also if no webhook wants it, and starts a delivery of it to each webhook. */
export function fanOut(
  producer: Producer,
  event: Deliverable,
  webhookIds: string[],
  configVersion: number,
  writes: Writes,
): void {
  // Mail and replays are rebuilt from what is stored already. A notice that nobody wants only repeats the log.
  if (!event.email_id && !event.replay_of && (webhookIds.length > 0 || !isNotice(event.type))) {
    event.routed_order = routedOrder = Math.max(routedOrder + 1, Date.now() * 1000);
    if (webhookIds.length === 0) event.status ??= 'unrouted';
    writes.add(producer.send(DETAILS, event));
  }
  startDeliveries(producer, event, webhookIds, configVersion, writes);
}

/** For an event that is stored already. */
export function startDeliveries(
  producer: Producer,
  event: Deliverable,
  webhookIds: string[],
  configVersion: number,
  writes: Writes,
): void {
  const byPartition = (a: string, b: string) =>
    partitionOf(a, producer.partitions) - partitionOf(b, producer.partitions);
  for (const webhookId of event.body.length < LARGE_BODY_BYTES ? webhookIds : webhookIds.toSorted(byPartition)) {
    const delivery = deliveryOf(event, webhookId, configVersion);
    writes.add(producer.send(DELIVERIES, delivery)).add(writeToLog(producer, queuedRecord(delivery), delivery));
  }
}

const NO_BODY = Buffer.alloc(0);

/** Writes a record to the public log, and gives the projector the same as a packed item, which costs far less to read. */
export function writeToLog(producer: Producer, record: LogRecord, delivery?: Delivery, answer?: string): Promise<void> {
  const item = changeOf(record, delivery, answer) as ChangeItem;
  item.kind = 'change';
  item.body = NO_BODY;
  const [logged, detailed] = [producer.send(LOG, record), producer.send(DETAILS, item)];
  // The two nearly always share a batch, and so a promise.
  return logged === detailed ? logged : Promise.all([logged, detailed]).then(() => undefined);
}

/** Passes the delivery to the tier that it should wait in next, or to the dispatcher once it is due. */
export function sendToRetryTier(producer: Producer, delivery: Delivery, dueAt: number, now: number): Promise<void> {
  const next = nextTier(dueAt, now);
  if (!next) return producer.send(DELIVERIES, delivery);
  return producer.send(RETRIES[next.tier], { ...delivery, due_at: dueAt, leaves_at: next.leavesAt });
}
