import type { BacklogEntry } from '@postern/database';
import type { MemoryAccount } from '../scheduling/memory-limit';

/** One webhook keeps no more successors than this in memory. */
const [MAX_ROWS, MAX_BYTES] = [1000, 2 * 1024 * 1024];
/** About what a loaded row takes beside its body. */
export const ROW_BYTES = 1024;

/** A row that is postponed, or is added again after a crash, has a new name. */
const nameOf = ({ position, item, heldAt }: BacklogEntry) => `${position}/${item.id}/${item.attempt}/${heldAt}`;
const bytesOf = ({ item }: BacklogEntry) => item.body.length + ROW_BYTES;

/**
 * The rows that follow a ready row of an ordering key, read ahead. Each is sent as soon as the one before it has succeeded,
 * so a key does not wait for Postgres at each step. The table still makes each of them ready in its turn, for the sake of
 * the partition's next owner. So this also remembers which rows must not be read a second time.
 */
export class Successors {
  /** By the name of the row that each follows. */
  private readonly waiting = new Map<string, BacklogEntry>();
  private readonly readAhead = new Set<string>();
  private ended: string[] = [];
  bytes = 0;

  constructor(private readonly memory: MemoryAccount) {}

  get room(): { rows: number; bytes: number } {
    return { rows: MAX_ROWS - this.waiting.size, bytes: MAX_BYTES - this.bytes };
  }

  wasReadAhead(entry: BacklogEntry): boolean {
    return this.readAhead.size > 0 && this.readAhead.has(nameOf(entry));
  }

  /** Takes the rows of one key, in order. It stops at one that is under way already, which none may overtake. */
  add(first: BacklogEntry, rest: BacklogEntry[]): void {
    let before = first;
    for (const entry of rest) {
      if (this.wasReadAhead(entry)) return;
      this.waiting.set(nameOf(before), (before = entry));
      this.readAhead.add(nameOf(entry));
      this.count(bytesOf(entry));
    }
  }

  takeAfter(entry: BacklogEntry): BacklogEntry | undefined {
    const next = this.waiting.size > 0 ? this.waiting.get(nameOf(entry)) : undefined;
    if (!next) return undefined;
    this.waiting.delete(nameOf(entry));
    this.count(-bytesOf(next));
    return next;
  }

  /** Leaves the rows after this one to be read from the table again. */
  dropAfter(entry: BacklogEntry): void {
    for (let next = this.takeAfter(entry); next; next = this.takeAfter(next)) this.readAhead.delete(nameOf(next));
  }

  dropWaiting(): void {
    for (const entry of this.waiting.values()) this.readAhead.delete(nameOf(entry));
    this.waiting.clear();
    this.count(-this.bytes);
  }

  /** For a row that was removed or postponed. A read that is under way may still show it as it was. */
  noteEnded(entry: BacklogEntry): void {
    if (this.wasReadAhead(entry)) this.ended.push(nameOf(entry));
  }

  /** Call it when no read is under way. */
  forgetEnded(): void {
    for (const name of this.ended) this.readAhead.delete(name);
    this.ended = [];
  }

  clear(): void {
    this.dropWaiting();
    this.readAhead.clear();
  }

  private count(bytes: number): void {
    this.bytes += bytes;
    this.memory.add(bytes);
  }
}
