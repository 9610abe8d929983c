import { Injectable } from '@nestjs/common';
import type { Event } from '@postern/domain';
import { BatchWorker, GroupConsumer, type Job, MemoryShare, type OwnedPartition, type Worker } from '@postern/kafka';
import { ACCEPTED, type Accepted, ACCEPTED_MAIL, isEmail, PUBLISH } from '@postern/messages';
import { Tasks } from '@postern/runtime';
import { EmailRouter } from './emails/email-router';
import { EventRouter } from './events/event-router';

/** Events are routed in order, in batches. Each email goes its own way, so that a slow one holds up nothing. */
@Injectable()
export class RouterConsumer extends GroupConsumer<Accepted> {
  readonly group = 'postern.router';
  readonly topics = [ACCEPTED, ACCEPTED_MAIL, PUBLISH];
  readonly window = { items: 5000, bytes: 16 * 1024 * 1024 };
  readonly leastItems = 1000;
  /** Routing is quicker than writing, so with more room large events would only wait for Kafka. */
  override readonly memory = new MemoryShare(48 * 1024 * 1024);

  constructor(
    private readonly events: EventRouter,
    private readonly emails: EmailRouter,
  ) {
    super();
  }

  open(partition: OwnedPartition<Accepted>): Worker<Accepted> {
    const events = new BatchWorker<Event>(
      partition as OwnedPartition<Event>,
      (...batch) => this.events.route(...batch),
      (event) => this.events.deliveriesOf(event),
    );
    const emails = new Tasks((error) => partition.abandon(error));
    return {
      take: (jobs) => {
        events.take(jobs.filter((job): job is Job<Event> => !isEmail(job.item)));
        for (const { item, position } of jobs)
          if (isEmail(item)) emails.add(this.emails.work({ item, position }, partition));
      },
      stop: () => events.stop().then(() => emails.settle()),
    };
  }
}
