import { type Attempt, byNumberAndTime, FINISHED_STATUSES, type History, isoTime, startOf } from '@postern/domain';
import { type Column, column, idFrom } from '../../columns';
import { replaysOfEvent } from '../history/finders';

/** Attempts as SQL shows them, each under its number and the time of its end. An answer is in base64, as it may hold a NUL. */
export type AttemptsJson = Record<string, Omit<Attempt, 'ended_at'> & { started_at: string }>;

/** A delivery as the views show it. */
export type DeliveryRow = Pick<
  History,
  'tenant_id' | 'id' | 'webhook_id' | 'event_id' | 'event_type' | 'status' | 'attempt_count' | 'rank'
> &
  Record<'email_id' | 'replay_of' | 'reason', string | null> &
  Record<'created_at' | 'updated_at', Date> & { next_attempt_at: Date | null; is_apart: boolean };

export type RowWithAttempts = DeliveryRow & { attempts: AttemptsJson | null };

/** A delivery as its table holds it. Its ids are uuids. */
export type StoredRow = RowWithAttempts &
  Record<'duration_ms' | 'status_code', number | null> & { answer: Buffer | null };

/** In SQL, the columns of a `DeliveryRow`. */
export const ROW = `
  tenant_id, id, webhook_id, event_id, event_type, email_id, replay_of, status, reason, attempt_count, rank,
  next_attempt_at, created_at, updated_at, is_apart`;

export function attemptsFromJson(json: AttemptsJson | null): Attempt[] {
  const attempts = Object.values(json ?? {}).map(({ number, started_at, duration_ms, status_code, error, answer }) => {
    const ended_at = Date.parse(started_at) + duration_ms;
    return {
      number,
      ended_at,
      duration_ms,
      status_code,
      error,
      answer: answer && Buffer.from(answer, 'base64').toString(),
    };
  });
  return attempts.sort(byNumberAndTime);
}

function attemptsToJson(attempts: Attempt[]): AttemptsJson {
  return Object.fromEntries(
    attempts.map((attempt) => {
      const { ended_at, answer, ...rest } = attempt;
      const started_at = isoTime(startOf(attempt));
      return [
        `${attempt.number}.${ended_at}`,
        { ...rest, started_at, answer: answer && Buffer.from(answer).toString('base64') },
      ];
    }),
  );
}

export function historyOfRow(row: RowWithAttempts): History {
  return {
    id: row.id,
    tenant_id: row.tenant_id,
    webhook_id: row.webhook_id,
    event_id: row.event_id,
    event_type: row.event_type,
    email_id: row.email_id ?? undefined,
    replay_of: row.replay_of ?? undefined,
    created_at: row.created_at.getTime(),
    has_fixed_time: !row.is_apart && !row.email_id,
    attempt_count: row.attempt_count,
    attempts: attemptsFromJson(row.attempts),
    rank: row.rank,
    status: row.status,
    reason: row.reason ?? undefined,
    next_attempt_at: row.next_attempt_at?.getTime(),
    updated_at: row.updated_at.getTime(),
  };
}

export function historyOfStoredRow(row: StoredRow): History {
  const history = historyOfRow(row);
  history.id = idFrom('dlv', row.id);
  history.event_id = idFrom('evt', row.event_id);
  if (row.replay_of) history.replay_of = idFrom('evt', row.replay_of);
  if (row.duration_ms === null) return history;
  const [status_code, answer] = [row.status_code ?? undefined, row.answer?.toString()];
  const { duration_ms } = row;
  history.attempts = [{ number: 1, ended_at: history.updated_at, duration_ms, status_code, error: undefined, answer }];
  return history;
}

/** The only attempt of a delivery that succeeded at once. It has columns of its own. */
function soleSuccessOf({ attempts, updated_at }: History): Attempt | undefined {
  const first = attempts[0];
  const isSole = attempts.length === 1 && first?.number === 1 && first.error === undefined;
  return isSole && first.ended_at === updated_at ? first : undefined;
}

/** A row that has outlived its period is apart from its event, wherever that is. */
export const isApart = (row: History, hasPeriod: boolean): boolean =>
  !hasPeriod || Boolean(row.replay_of) || !(row.has_fixed_time || row.email_id);

/** The columns of `delivery_rows`, except `event_day`. */
const columnsOf = (hasPeriod: boolean): Record<string, Column<History>> => ({
  id: column.id((row) => row.id),
  event_id: column.id((row) => row.event_id),
  created_at: column.time((row) => row.created_at),
  updated_at: column.time((row) => row.updated_at),
  next_attempt_at: column.time((row) => row.next_attempt_at),
  duration_ms: column.integer((row) => soleSuccessOf(row)?.duration_ms),
  status_code: column.smallint((row) => soleSuccessOf(row)?.status_code),
  attempt_count: column.smallint((row) => row.attempt_count),
  rank: column.smallint((row) => row.rank),
  is_apart: column.boolean((row) => isApart(row, hasPeriod)),
  status: column.text((row) => row.status),
  tenant_id: column.text((row) => row.tenant_id),
  webhook_id: column.text((row) => row.webhook_id),
  event_type: column.text((row) => row.event_type),
  answer: column.bytes((row) => soleSuccessOf(row)?.answer),
  email_id: column.text((row) => row.email_id),
  replay_of: column.id((row) => row.replay_of),
  reason: column.text((row) => row.reason),
  attempts: column.json((row) =>
    row.attempts.length === 0 || soleSuccessOf(row) ? undefined : attemptsToJson(row.attempts),
  ),
});

export const [COLUMNS_IN_PERIOD, COLUMNS_IN_PARENT] = [columnsOf(true), columnsOf(false)];

/** In SQL, whether a delivery's status is one that it keeps. */
export const isFinished = (status: string): string =>
  `${status} IN (${FINISHED_STATUSES.map((name) => `'${name}'`).join(', ')})`;

/** In SQL, the replays that carry the same event to the same webhook as the delivery `row`. */
export const REPLAYS_OF_ROW = `
  ${replaysOfEvent('coalesce(row.replay_of, row.event_id)')} AS replay WHERE replay.webhook_id = row.webhook_id`;
