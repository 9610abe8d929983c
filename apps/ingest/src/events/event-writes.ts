import { Injectable } from '@nestjs/common';
import { type Event, FairLimiter, OverShare, SECOND, Unavailable } from '@postern/domain';
import { DeadlineProducer } from '@postern/kafka';
import { ACCEPTED } from '@postern/messages';
import { BurstLimiter, tracing, withTimeout } from '@postern/runtime';

const MIB = 1024 * 1024;
/** Smaller writes go straight to the producer. */
const LARGE_BYTES = 16 * 1024;
/** Passing on this many bytes costs about as much as passing on one small event. */
const BYTES_PER_WORK = 16 * 1024;
/** About what an event's fields take beside its body. */
const FIELD_BYTES = 400;
/** One tenant gets half, which is two of the producer's requests: one in flight, and the next. */
const WRITING_BYTES = 8 * MIB;
const MAX_WAITING_BYTES = 128 * MIB;
/** Leaves room within the 10 seconds in which a sender is promised an answer. */
const ANSWER_MS = 8 * SECOND;

/** The producer is one queue for all tenants. Large writes enter it by turns, so that small ones never wait behind many. */
@Injectable()
export class EventWrites {
  private readonly turns = new FairLimiter(WRITING_BYTES);
  private readonly bursts = new BurstLimiter();

  constructor(private readonly producer: DeadlineProducer) {}

  /** Resolves once all the events are durable. They are written together, in order. */
  write(tenantId: string, events: Event[]): Promise<unknown> {
    const bytes = events.reduce((sum, { body }) => sum + body.length + FIELD_BYTES, 0);
    if (bytes < LARGE_BYTES) {
      this.bursts.note(tenantId, events.length);
      return this.send(events);
    }
    if (this.turns.waitingOf(tenantId) >= MAX_WAITING_BYTES) throw new OverShare('128 MiB of events');
    const deadline = performance.now() + ANSWER_MS;
    const sendInTime = () => {
      if (performance.now() >= deadline) throw new Unavailable('Kafka', 'no answer in time');
      return this.send(events);
    };
    const written = withTimeout(ANSWER_MS, 'Kafka', this.turns.run(tenantId, sendInTime, bytes));
    // One large event from each of many tenants is already a flood, so bytes count up front.
    const workOfBytes = bytes / BYTES_PER_WORK;
    // A flood is slowed down by its answers. Delaying its writes could change their order, or make them miss the deadline.
    return Promise.all([written, this.bursts.wait(tenantId, Math.max(events.length, workOfBytes), workOfBytes)]);
  }

  private send(events: Event[]): Promise<unknown> {
    const endSpans = tracing.spans?.publish(events);
    const writes = events.map((event) => this.producer.send(ACCEPTED, event));
    endSpans?.(Promise.all(writes));
    return writes.length === 1 && writes[0] ? writes[0] : Promise.all(new Set(writes));
  }
}
