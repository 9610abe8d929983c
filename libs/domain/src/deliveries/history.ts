import type { Change } from './change';
import type { Answer, LogRecord } from './log';

export const STATUSES = ['pending', 'retrying', 'held', 'delivered', 'failed', 'cancelled'] as const;
export type Status = (typeof STATUSES)[number];

export const FINISHED_STATUSES: Status[] = ['delivered', 'failed', 'cancelled'];

export interface Attempt {
  number: number;
  ended_at: number;
  duration_ms: number;
  status_code?: number;
  error?: string;
  answer?: string;
}

/** What the log says of one delivery. */
export interface History {
  id: string;
  tenant_id: string;
  webhook_id: string;
  event_id: string;
  event_type: string;
  email_id?: string;
  replay_of?: string;
  created_at: number;
  /** It is known to have its event's time. */
  has_fixed_time: boolean;
  attempt_count: number;
  /** Every request that was made, also one that a crash repeated, by number and then by time. */
  attempts: Attempt[];
  /** The fields below come from the record with the highest rank, and among those from the latest. */
  rank: number;
  status: Status;
  reason?: string;
  next_attempt_at?: number;
  updated_at: number;
}

/** A record outranks those before it in a delivery's life, and `delivered` outranks all. */
const STAGES: Record<LogRecord['type'], { status: Status; rank: (attempt: number) => number }> = {
  'delivery.queued': { status: 'pending', rank: () => 0 },
  'delivery.held': { status: 'held', rank: (attempt) => 2 * attempt },
  'delivery.attempt_failed': { status: 'retrying', rank: (attempt) => 2 * attempt + 1 },
  'delivery.cancelled': { status: 'cancelled', rank: () => 253 },
  'delivery.failed': { status: 'failed', rank: () => 254 },
  'delivery.succeeded': { status: 'delivered', rank: () => 255 },
};

export const statusAfter = ({ type }: Pick<LogRecord, 'type'>): Status => STAGES[type].status;

export function historyOf(change: Change): History {
  const { at, attempt = 0, duration_ms, status_code, error, answer } = change;
  const { status, rank } = STAGES[change.type];
  const isAttempt = duration_ms !== undefined;
  return {
    id: change.delivery_id,
    tenant_id: change.tenant_id,
    webhook_id: change.webhook_id,
    event_id: change.event_id,
    event_type: change.event_type,
    email_id: change.email_id,
    replay_of: change.replay_of,
    created_at: change.queued_at ?? at,
    has_fixed_time: change.has_fixed_time === true,
    attempt_count: isAttempt ? attempt : 0,
    attempts: isAttempt ? [{ number: attempt, ended_at: at, duration_ms, status_code, error, answer }] : [],
    rank: rank(attempt),
    status,
    reason: change.reason,
    next_attempt_at: change.next_attempt_at,
    updated_at: at,
  };
}

/** The fold of the log. Neither the order of records nor repeats change its result. */
export function mergeHistories(a: History, b: History): History {
  const merged = { ...((b.rank - a.rank || b.updated_at - a.updated_at) > 0 ? b : a) };
  // Two clocks may differ, so a fixed time counts for more than an earlier one.
  const [first, second] = a.has_fixed_time === b.has_fixed_time ? [a, b] : a.has_fixed_time ? [a, a] : [b, b];
  merged.created_at = Math.min(first.created_at, second.created_at);
  merged.has_fixed_time = first.has_fixed_time;
  merged.attempt_count = Math.max(a.attempt_count, b.attempt_count);
  merged.attempts = mergeAttempts(a.attempts, b.attempts);
  return merged;
}

export const byNumberAndTime = (a: Attempt, b: Attempt): number => a.number - b.number || a.ended_at - b.ended_at;

/** The public log has no answers, so of two copies of an attempt the one with an answer is kept. */
function mergeAttempts(a: Attempt[], b: Attempt[]): Attempt[] {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  const all = [...a, ...b].sort((x, y) => byNumberAndTime(x, y) || Number(!x.answer) - Number(!y.answer));
  return all.filter((attempt, index) => index === 0 || byNumberAndTime(all[index - 1] as Attempt, attempt) !== 0);
}

/** One history for each delivery. */
export function mergeByDelivery(parts: History[]): History[] {
  const histories = new Map<string, History>();
  for (const part of parts) {
    const known = histories.get(part.id);
    histories.set(part.id, known ? mergeHistories(known, part) : part);
  }
  return [...histories.values()];
}

/** Gives each attempt that has no answer the one that `answerOf` has for it. */
export function withAnswers(history: History, answerOf: (attempt: Attempt) => string | undefined): History {
  const attempts = history.attempts.map((attempt) => ({ ...attempt, answer: attempt.answer ?? answerOf(attempt) }));
  return { ...history, attempts };
}

export const isAnswerTo = ({ delivery_id, record_id }: Answer, { number, status_code }: Attempt): boolean =>
  record_id === `${delivery_id}.${number}.${status_code}`;

export const startOf = ({ ended_at, duration_ms }: Attempt): number => ended_at - duration_ms;

/** One entry for each attempt. Where a crash repeated one, a success wins, and otherwise the later. */
export function attemptsOf(attempts: Attempt[]): Attempt[] {
  if (attempts.length < 2) return attempts;
  const worstFirst = attempts.toSorted(
    (a, b) => a.number - b.number || Number(!a.error) - Number(!b.error) || startOf(a) - startOf(b),
  );
  return [...new Map(worstFirst.map((attempt) => [attempt.number, attempt])).values()];
}
