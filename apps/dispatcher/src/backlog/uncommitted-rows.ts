import type { Delivery } from '@postern/domain';
import type { Job, OwnedPartition } from '@postern/kafka';

/** More than an owner can have held and not committed. Only rows that are older than their topic can reach it. */
const MAX_REMEMBERED = 100_000;

const nameOf = ({ item, position }: Job<Delivery>) => `${position} ${item.id} ${item.attempt}`;

/**
 * The rows that an earlier owner of the partition wrote, and whose records it did not commit. Kafka brings their
 * deliveries again, which may be after the rows have been sent and deleted.
 */
export class UncommittedRows {
  private readonly names = new Set<string>();

  constructor(private readonly partition: Pick<OwnedPartition<Delivery>, 'mayRead'>) {}

  noteRead(row: Job<Delivery>): void {
    if (this.partition.mayRead(row) && this.names.size < MAX_REMEMBERED) this.names.add(nameOf(row));
  }

  /** Says whether a delivery from Kafka has been read from its row, and then forgets it. */
  take(job: Job<Delivery>): boolean {
    return this.names.size > 0 && this.names.delete(nameOf(job));
  }
}
