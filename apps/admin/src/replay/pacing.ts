import { type JobKind, REPLAY_PAGE_SIZE, type Round } from '@postern/database';
import { SECOND, type Webhook } from '@postern/domain';

/** How many of a round's last deliveries are watched. A webhook's queue is in order, so they speak for the rest. */
const TAIL = 8;
/** A round should take the endpoint about this long, which is then the longest that a live delivery waits behind it. */
const ROUND_MS = 500;
/** A round ends with a wait for the projection, so a larger one is quicker. But the endpoint may become slow while it lasts. */
const MAX_ROUND = 2000;
/**
 * Each service handles a step's deliveries together, and live ones wait for that. A replay takes larger steps, since it
 * mostly follows an outage, and its deliveries are late already.
 */
const MAX_STEP: Record<JobKind, number> = { backfill: 50, replay: 500 };

export interface LastRound {
  size: number;
  ageMs: number;
  watched: number;
  /** For each watched delivery that has been tried, the time from its queueing to that. */
  tookMs: number[];
}

type Limits = Pick<Webhook, 'max_concurrency' | 'rate_limit' | 'timeout_seconds'>;

/** How many deliveries the next round queues. It is none while the endpoint is still at the last round. */
export function nextRoundSize({ max_concurrency, rate_limit, timeout_seconds }: Limits, last: LastRound): number {
  const most = Math.min(MAX_ROUND, Math.ceil(rate_limit ?? Infinity));
  const least = Math.min(max_concurrency, most);
  if (last.watched === 0) return Math.min(Math.max(last.size, least), most);
  if (last.tookMs.length * 2 < last.watched) {
    // What became a dead letter is never tried, and must not stop the job.
    return last.ageMs > (timeout_seconds + 30) * SECOND ? least : 0;
  }
  const median = last.tookMs.toSorted((a, b) => a - b)[last.tookMs.length >> 1] ?? ROUND_MS;
  const factor = Math.min(ROUND_MS / Math.max(median, 1), 4);
  return Math.min(Math.max(Math.floor(last.size * factor), least), most);
}

/** A step stays within one page of the selection. */
export function stepSizeOf({ kind, position }: { kind: JobKind; position: number }, { round_left }: Round): number {
  return Math.min(round_left, MAX_STEP[kind], REPLAY_PAGE_SIZE - (position % REPLAY_PAGE_SIZE));
}

/** The round after a step that was to cover `size` of the selection. A step that was cut short, as by large payloads, ends it. */
export function roundAfter(round: Round, size: number, covered: number, queuedIds: string[]): Round {
  return {
    round_size: round.round_size,
    round_left: covered < size ? 0 : round.round_left - covered,
    tail: [...round.tail, ...queuedIds].slice(-TAIL),
  };
}
