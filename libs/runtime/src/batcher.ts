import { ENOUGH_ITEMS, Gathering } from './gathering';

/** How much of one owner's may go ahead into a batch that is full, and the part by which all of them may overfill it. */
const [AHEAD_BYTES_EACH, AHEAD_PART] = [16 * 1024, 1 / 8];

export interface BatcherOptions<T> {
  /** `since` is when the first item came, by `performance.now()`. */
  write: (items: T[], since: number) => Promise<void>;
  /** How long a batch gathers, given the size of the one before. Where callers wait for it, `Gathering` can decide. */
  lingerMs?: ((previousSize: number) => number) | 'while items keep coming';
  maxBytes?: number;
  /** Where it is given, only each owner's items keep their order, and an owner with few does not wait behind full batches. */
  ownerOf?: (item: T) => string | undefined;
}

class Batch<T> {
  readonly items: T[] = [];
  readonly since = performance.now();
  lastItemAt = this.since;
  bytes = 0;
  urgent = false;
  /** The bytes of each owner that were added while several batches were waiting. */
  owners?: Map<string, number>;
  settle!: (result: Promise<void>) => void;
  readonly written = new Promise<void>((resolve) => (this.settle = resolve));

  constructor() {
    // A caller that added to two batches may await only the first that fails.
    this.written.catch(() => undefined);
  }
}

/** Gathers items while one write is under way, and writes them together, in order, as the next. */
export class Batcher<T> {
  private readonly waiting: Batch<T>[] = [];
  private newest?: Batch<T>;
  private running?: Promise<void>;
  private endLinger?: () => void;
  private previousSize = 0;
  private readonly gathering?: Gathering;

  constructor(private readonly options: BatcherOptions<T>) {
    if (typeof options.lingerMs === 'string') this.gathering = new Gathering();
  }

  get waitingBytes(): number {
    return this.waiting.reduce((sum, batch) => sum + batch.bytes, 0);
  }

  /** Resolves once the writes of all the items that were added so far have ended, also where they failed. */
  get settled(): Promise<unknown> {
    return Promise.allSettled([this.newest?.written]);
  }

  /** The items of one batch share one promise. */
  add(item: T, bytes = 0): Promise<void> {
    let batch = this.waiting.at(-1);
    if (!batch || batch.bytes + bytes > (this.options.maxBytes ?? Infinity) || this.waiting.length > 1)
      batch = this.batchFor(item, bytes);
    batch.items.push(item);
    batch.bytes += bytes;
    if (this.gathering && !batch.urgent) {
      batch.lastItemAt = performance.now();
      if (batch.items.length >= ENOUGH_ITEMS) this.flush();
    }
    this.running ??= this.run();
    return batch.written;
  }

  /** Writes what has been added without lingering. */
  flush(): void {
    const batch = this.waiting.at(-1);
    if (batch) batch.urgent = true;
    this.endLinger?.();
  }

  async drain(): Promise<void> {
    this.flush();
    await this.running;
  }

  private batchFor(item: T, bytes: number): Batch<T> {
    const { maxBytes = Infinity, ownerOf } = this.options;
    const owner = this.waiting.length > 0 ? ownerOf?.(item) : undefined;
    let batch = owner !== undefined && this.mayGoAhead(owner, bytes) ? this.waiting[0] : undefined;
    const last = this.waiting.at(-1);
    if (last && last.bytes + bytes <= maxBytes) batch ??= last;
    if (!batch) {
      this.flush();
      this.waiting.push((batch = this.newest = new Batch()));
    }
    if (owner !== undefined) (batch.owners ??= new Map()).set(owner, (batch.owners.get(owner) ?? 0) + bytes);
    return batch;
  }

  private mayGoAhead(owner: string, bytes: number): boolean {
    const [first] = this.waiting;
    if (!first || this.waiting.length === 1) return false;
    if (this.waiting.findLastIndex(({ owners }) => owners?.has(owner)) > 0) return false;
    const fits = first.bytes + bytes <= (this.options.maxBytes ?? Infinity) * (1 + AHEAD_PART);
    return fits && (first.owners?.get(owner) ?? 0) + bytes <= AHEAD_BYTES_EACH;
  }

  private async run(): Promise<void> {
    for (let batch; (batch = this.waiting[0]);) {
      await this.linger(batch);
      this.waiting.shift();
      this.previousSize = batch.items.length;
      this.gathering?.noteWrite(performance.now());
      batch.settle(this.options.write(batch.items, batch.since));
      await batch.written.catch(() => undefined);
      batch.items.length = 0;
    }
    this.running = undefined;
  }

  private async linger(batch: Batch<T>): Promise<void> {
    const ms = batch.urgent ? 0 : this.waitMs(batch, performance.now());
    if (ms >= 1) {
      let timer;
      await new Promise<void>((resolve) => (timer = setTimeout((this.endLinger = resolve), ms)));
      clearTimeout(timer);
      this.endLinger = undefined;
    }
    // Items that are added later in this turn of the event loop still join the batch.
    await new Promise(setImmediate);
    if (ms >= 1 && !batch.urgent) this.gathering?.noteWait(batch.items.length, batch.lastItemAt, performance.now());
  }

  private waitMs({ since }: Batch<T>, now: number): number {
    const { lingerMs } = this.options;
    return typeof lingerMs === 'function'
      ? since + lingerMs(this.previousSize) - now
      : (this.gathering?.waitMs(now) ?? 0);
  }
}
