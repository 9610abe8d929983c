import type { QueuedDelivery } from '../scheduling/queued-delivery';

interface Group {
  written: Promise<unknown>;
  deliveries: QueuedDelivery[];
  releases: (() => void)[];
}

/**
 * Completes deliveries from Kafka once their success is in the log. Hundreds share each write of the log, and they wait
 * for it together: promises for each would be most of what the garbage collector has to copy.
 */
export class Successes {
  private readonly openGroups = new WeakMap<QueuedDelivery['partition'], Group>();

  /** The first delivery of a group gets the promise for all of them, so a partition that stops waits for all. */
  completeAfter(written: Promise<unknown>, queued: QueuedDelivery): Promise<void> | undefined {
    const { partition } = queued;
    let group = this.openGroups.get(partition);
    const isFirst = group?.written !== written;
    if (!group || isFirst) this.openGroups.set(partition, (group = { written, deliveries: [], releases: [] }));
    group.deliveries.push(queued);
    group.releases.push(partition.track(1));
    return isFirst ? complete(group) : undefined;
  }
}

async function complete({ written, deliveries, releases }: Group): Promise<void> {
  try {
    await written;
    for (const queued of deliveries.splice(0)) void queued.complete();
  } finally {
    for (const release of releases.splice(0)) release();
  }
}
