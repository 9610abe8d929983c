import { type UncommittedWork, weightOf } from './uncommitted-work';

/** Gives the position from which a commit does not say which of the tenant's items are finished. */
type Coverage = (tenantId?: string) => number;

const sumOfDeliveries = (items: { deliveries: number }[]) => items.reduce((sum, { deliveries }) => sum + deliveries, 0);

/** One partition's items that are finished and not committed. They count against the limit on repeats until they are. */
export class FinishedWork {
  /** In the order of finishing. */
  private items: { position: number; tenantId?: string; deliveries: number }[] = [];
  /** The last commit had no room to say what is finished from a tenant's position on, and how many deliveries that was. */
  private unlisted: { from: Coverage; deliveries: number } = { from: () => Infinity, deliveries: 0 };
  private isClosed = false;

  constructor(private readonly uncommitted: UncommittedWork) {}

  get length(): number {
    return this.items.length;
  }

  add(position: number, tenantId: string | undefined, deliveries: number): void {
    if (deliveries <= 0 || this.isClosed) return;
    this.items.push({ position, tenantId, deliveries: weightOf(deliveries) });
    this.uncommitted.noteFinished(weightOf(deliveries));
  }

  /** Whether the last commit had room to say that an item at this position is finished. */
  couldList(position: number, tenantId?: string): boolean {
    return position < this.unlisted.from(tenantId);
  }

  /** Stops counting those of the first items that a commit has covered. */
  settle(count: number, coversBelow: Coverage): void {
    if (this.isClosed) return;
    const before = this.items.splice(0, count);
    const left = before.filter(({ position, tenantId }) => position >= coversBelow(tenantId));
    const change = sumOfDeliveries(left) - this.unlisted.deliveries;
    this.items = left.concat(this.items);
    this.unlisted = { from: coversBelow, deliveries: sumOfDeliveries(left) };
    this.uncommitted.noteSettled(sumOfDeliveries(before) - this.unlisted.deliveries, change);
  }

  /** For a partition that is lost. Nothing of it counts any more. */
  close(): void {
    this.settle(this.items.length, () => Infinity);
    this.isClosed = true;
  }
}
