import { Injectable } from '@nestjs/common';
import { DeliveryStore, EventStore, UpgradeStore } from '@postern/database';
import { Unavailable } from '@postern/domain';
import { BatchWorker, GroupConsumer, type OwnedPartition, type Worker } from '@postern/kafka';
import { type Detail, DETAILS, isEvent } from '@postern/messages';
import { cpuBackoff } from '@postern/runtime';
import { EventRate } from './event-rate';
import { GatheringBuffer } from './gathering-buffer';
import { QueuedRecordBuffer } from './queued-record-buffer';

@Injectable()
export class ProjectorConsumer extends GroupConsumer<Detail> {
  readonly group = 'postern.projector';
  readonly topics = [DETAILS];
  readonly window = { items: 50_000, bytes: 32 * 1024 * 1024 };
  readonly gather = true;
  private readonly rate = new EventRate();

  constructor(
    private readonly deliveries: DeliveryStore,
    private readonly events: EventStore,
    private readonly upgrade: UpgradeStore,
  ) {
    super();
  }

  open(partition: OwnedPartition<Detail>): Worker<Detail> {
    const writer = new BatchWorker(partition, (items: Detail[]) => this.project(items));
    return new GatheringBuffer(this.rate, new QueuedRecordBuffer(this.rate, writer));
  }

  /** Events go first, so that a delivery's payload is there when the delivery is. */
  private async project(items: Detail[]): Promise<void> {
    // No receiver waits for the projection, so it leaves the cores to others while they are short.
    await cpuBackoff.wait();
    await this.events.insert(items.filter(isEvent), { areLikelyNew: true });
    await this.deliveries.fold(items.filter((item) => item.kind === 'change'));
    const answers = items.filter((item) => item.kind === 'answer');
    if (answers.length > 0 && (await this.upgrade.isLeft('log'))) {
      throw new Unavailable("An answer's attempt", 'the upgrade has yet to read it from the log');
    }
    await this.deliveries.addAnswers(answers);
  }
}
