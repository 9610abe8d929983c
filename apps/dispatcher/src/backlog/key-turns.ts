/**
 * Lets one delivery of each ordering key go at a time. The table does that too, except after a crash: it may then make a
 * repeated row ready while a later one, which was read ahead, is under way.
 */
export class KeyTurns<Delivery extends { key?: string }> {
  /** The first of each list has its turn. */
  private readonly byKey = new Map<string | undefined, Delivery[]>();

  /** Says whether the delivery may go now. If not, `end` gives it later. */
  start(delivery: Delivery): boolean {
    if (delivery.key === undefined) return true;
    const others = this.byKey.get(delivery.key);
    if (others) others.push(delivery);
    else this.byKey.set(delivery.key, [delivery]);
    return !others;
  }

  /** Ends the delivery's turn, if it has one, and gives the next that may go. */
  end(delivery: Delivery): Delivery | undefined {
    const all = this.byKey.get(delivery.key);
    if (all?.[0] !== delivery) return undefined;
    all.shift();
    if (all.length === 0) this.byKey.delete(delivery.key);
    return all[0];
  }

  clear(): void {
    this.byKey.clear();
  }
}
