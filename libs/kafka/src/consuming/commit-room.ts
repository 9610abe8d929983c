import { joinCheckpoints } from './held-back';
import { type Checkpoint, MAX_METADATA, OffsetTracker } from './offset-tracker';

/** Each tenant that is held back takes room in a commit. This is enough for 40 whose ids Postern made. */
const MAX_FRAME_CHARS = 2700;
/** What a tracker takes in a commit beside its list and its tenant's id, and the least room for that list. */
const [FRAME_CHARS, LEAST_LIST_CHARS] = [28, 24];
const PLAIN_CHARS = 100;

/** Shares a commit's metadata between the trackers of the held-back tenants, and that of all the others. */
export class CommitRoom {
  /** How long each tracker's list was in the last commit. */
  private readonly listChars = new WeakMap<OffsetTracker, number>();
  /** The last commit cut the others' list short. */
  isFull = false;

  constructor(private readonly heldBack: ReadonlyMap<string, OffsetTracker>) {}

  fitsAnotherTenant(): boolean {
    return this.frameChars < MAX_FRAME_CHARS;
  }

  restore(checkpoint: Checkpoint): OffsetTracker {
    const tracker = new OffsetTracker(checkpoint);
    this.listChars.set(tracker, checkpoint.metadata.length);
    return tracker;
  }

  /** For a tracker that has gained or lost a tenant. */
  measure(tracker: OffsetTracker): void {
    this.listOf(tracker, MAX_METADATA);
  }

  /** From `coversBelow` on, the commit has no room to say which of a tenant's items are finished. */
  checkpoint(othersTracker: OffsetTracker): Checkpoint & { coversBelow: (tenantId?: string) => number } {
    const trackers = [othersTracker, ...this.heldBack.values()];
    const used = trackers.reduce((sum, tracker) => sum + (this.listChars.get(tracker) ?? 0), 0);
    const room = MAX_METADATA - this.frameChars;
    // Each keeps the room that it had. With less, work that was committed as finished would count as unread again.
    const listOf = (tracker: OffsetTracker) => {
      const had = this.listChars.get(tracker) ?? 0;
      return this.listOf(tracker, used <= room ? had + (room - used) / trackers.length : (had * room) / used);
    };
    const others = listOf(othersTracker);
    const heldBack = new Map([...this.heldBack].map(([tenantId, own]) => [tenantId, listOf(own)]));
    this.isFull = others.coversBelow < Infinity;
    const coversBelow = (tenantId = '') => (heldBack.get(tenantId) ?? others).coversBelow;
    return { ...joinCheckpoints({ others, heldBack }), coversBelow };
  }

  /** What the held-back tenants take of a commit at least. */
  private get frameChars(): number {
    return [...this.heldBack.keys()].join('').length + (FRAME_CHARS + LEAST_LIST_CHARS) * this.heldBack.size;
  }

  private listOf(tracker: OffsetTracker, room: number) {
    const list = tracker.checkpoint(Math.max(room, LEAST_LIST_CHARS), this.heldBack.size > 0 ? PLAIN_CHARS : room);
    this.listChars.set(tracker, list.metadata.length);
    return list;
  }
}
