import { LastingFault, Refusal, Unavailable } from '@postern/domain';
import { SetupError } from '@postern/runtime';
import { QueryFailedError } from 'typeorm';

export const TOO_MANY_CONNECTIONS = '53300';
export const UNIQUE_VIOLATION = '23505';

/** SQLSTATE classes that blame the data: a bad value, a broken constraint, a limit passed. */
const BAD_DATA = /^(22|23|54)/;

const REFUSES_LOGIN = 'refuses the user, password or database in POSTERN_DATABASE_URL';
const IS_READ_ONLY = 'is read-only';

/** What only the operator can fix, by SQLSTATE. */
const LASTING: [RegExp, problem: string][] = [
  [/^(28|3D)/, REFUSES_LOGIN],
  [/^42501/, "denies Postern's user a permission"],
  [/^(3F000|42P01|42703|42883|42704)/, 'lacks a table, column or function that Postern needs'],
  [/^25006/, IS_READ_ONLY],
  [/^53100/, 'has a full disk'],
  [/^(58|XX001|XX002)/, 'has damaged or unreadable files'],
  [/^2200H/, 'has a sequence that has run out'],
];

export const sqlStateOf = (error: unknown): string => String((error as { code?: string } | undefined)?.code);

/** Postgres cancelled the statement at its timeout. */
export const ranTooLong = (fault: Unavailable): boolean => sqlStateOf(fault.cause) === '57014';

export const readOnly = (): LastingFault => new LastingFault('Postgres', IS_READ_ONLY, 'Postern needs the primary');

export const refusesLogin = (error: unknown): boolean =>
  error instanceof LastingFault && lastingProblemOf(error.cause) === REFUSES_LOGIN;

/** Leaves an error that is the input's fault as it is. Any other becomes a LastingFault or an Unavailable. */
export function classify(error: unknown): unknown {
  if ([Refusal, Unavailable, SetupError, TypeError].some((type) => error instanceof type)) return error;
  const problem = lastingProblemOf(error);
  if (problem) return new LastingFault('Postgres', problem, error);
  if (error instanceof QueryFailedError && BAD_DATA.test(sqlStateOf(error))) return error;
  return new Unavailable('Postgres', error);
}

function lastingProblemOf(error: unknown): string | undefined {
  const state = sqlStateOf(error);
  const { routine = '', message = '' } = (error ?? {}) as { routine?: string; message?: string };
  // A server that stops writes to prevent wraparound gives the same code as for a value that is too large.
  if (state === '54000' && /^GetNew(Transaction|MultiXact)Id$/.test(routine)) return 'takes no writes until a vacuum';
  // PgBouncer has one code for all its errors.
  if (state === '08P01' && /authentication failed|no such (database|user)/.test(message)) return REFUSES_LOGIN;
  return LASTING.find(([states]) => states.test(state))?.[1];
}
