/** Tells about when a partition's oldest unfinished record was written. */
export class FetchTimes {
  /** The last offset and the first time of each fetch that is not finished yet. */
  private readonly fetches: { offset: number; timestamp: number }[] = [];

  get oldest(): number {
    return this.fetches[0]?.timestamp ?? Infinity;
  }

  /** While a tenant is held back, the others are read on without limit, so later fetches are then noted less exactly. */
  note(offset: number, timestamp: number): void {
    const last = this.fetches.at(-1);
    if (last && timestamp - last.timestamp < this.fetches.length) last.offset = offset;
    else this.fetches.push({ offset, timestamp });
  }

  forgetBelow(offset: number): void {
    while (this.fetches[0] && !(this.fetches[0].offset >= offset)) this.fetches.shift();
  }
}
