import type { LoopCount } from '@postern/database';
import { type LoopGuard, SECOND } from '@postern/domain';

/** Past this, the correspondent that was silent longest is forgotten. */
const MAX_CORRESPONDENTS = 50_000;
/** Kept beyond `max_events`, so that events which are read again after a crash are judged as they were. */
const EXTRA_EVENTS = 50;

type Count = Omit<LoopCount, 'webhook_id'>;

/**
 * Counts a webhook's events by correspondent, on the times when they were first accepted, so that neither catching up nor a
 * backfill trips it. A backfill's old events may come between new ones, and each is judged by those near its own time.
 */
export class LoopCounter {
  /** Ordered by when each was last counted. */
  private readonly counts = new Map<string, Count>();
  /** By the clock of this machine. */
  expiresAt = 0;

  /** Counts the event, unless it was counted before, and says whether it is one too many. */
  trips({ max_events, window_seconds }: LoopGuard, correspondent: string, at: number, id: string): boolean {
    const windowMs = window_seconds * SECOND;
    const isNear = ([, time]: [string, number]) => Math.abs(time - at) < windowMs;
    const known = this.eventsOf(correspondent);
    const place = known.findIndex(([other]) => other === id);
    if (place >= 0) return known.slice(0, place).filter(isNear).length >= max_events;

    const near = known.filter(isNear);
    // The latest of the others are either the new events or the place that a backfill has reached.
    const others = known.filter((event) => !isNear(event)).sort(([, a], [, b]) => a - b);
    const kept = new Set([near, others].flatMap((events) => events.slice(-(max_events + EXTRA_EVENTS))));
    const now = Date.now();
    this.set({
      correspondent,
      events: [...known.filter((event) => kept.has(event)), [id, at]],
      expires_at: now + windowMs,
    });
    for (const [oldest, { expires_at }] of this.counts) {
      if (this.counts.size <= MAX_CORRESPONDENTS && expires_at > now) break;
      this.counts.delete(oldest);
    }
    return near.length >= max_events;
  }

  eventsOf(correspondent: string): LoopCount['events'] {
    return this.counts.get(correspondent)?.events ?? [];
  }

  set(count: Count): void {
    this.counts.delete(count.correspondent);
    this.counts.set(count.correspondent, count);
    this.expiresAt = count.expires_at;
  }
}
