import type { BacklogEntry } from '@postern/database';
import { MAX_EVENT_BYTES } from '@postern/domain';
import type { MemoryAccount } from '../scheduling/memory-limit';
import { ROW_BYTES } from './successors';

/** Pages grow while they are used up this fast, so a slow endpoint holds few rows in memory and a fast one many. */
const FAST_PAGE_MS = 500;
const [SMALLEST_PAGE, LARGEST_PAGE] = [16, 1000];
/** The store gives no larger page. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** Decides how many of a webhook's rows to read at once, and how much memory to set aside for them. */
export class PageSize {
  rows = SMALLEST_PAGE;
  private lastReadAt = 0;
  /** The largest bodies that this owner added, and that it last read. */
  private readonly largest = { added: 0, read: 0 };

  constructor(private readonly memory: MemoryAccount) {}

  /** Sets the size of a read that starts now, and gives its bytes at most. It gives nothing if there is no room yet. */
  planRead(now: number): number | undefined {
    const factor = now - this.lastReadAt < FAST_PAGE_MS ? 2 : 0.5;
    const wanted = Math.min(Math.max(Math.floor(this.rows * factor), SMALLEST_PAGE), LARGEST_PAGE);
    const rows = this.memory.fits(this.bytesOf(wanted)) ? wanted : SMALLEST_PAGE;
    if (!this.memory.hasRoom(this.bytesOf(rows))) return undefined;
    [this.rows, this.lastReadAt] = [rows, now];
    return this.bytesOf(rows);
  }

  noteAdded({ item }: BacklogEntry): void {
    this.largest.added = Math.max(this.largest.added, item.body.length);
  }

  noteRead(entries: BacklogEntry[]): void {
    if (entries.length > 0) this.largest.read = Math.max(...entries.map(({ item }) => item.body.length));
  }

  noteUnknownRows(): void {
    this.largest.read = MAX_EVENT_BYTES;
  }

  noteNoRows(): void {
    this.largest.added = 0;
  }

  private bytesOf(rows: number): number {
    return Math.min(rows * (Math.max(this.largest.added, this.largest.read) + ROW_BYTES), MAX_PAGE_BYTES);
  }
}
