import { ApiError } from '@postern/sdk';

/** A command could not do its job. The lines say why, and what to do. */
export class Failure extends Error {
  readonly lines: string[];

  constructor(...lines: string[]) {
    super(lines.join(' '));
    this.lines = lines;
  }
}

/** What went wrong with a connection. Fetch keeps that in the cause, and says only "fetch failed" itself. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause ? causeOf(error.cause) : error.message;
}

export const isUnreachable = (error: unknown): boolean =>
  error instanceof Error && (error.name === 'TimeoutError' || ['fetch failed', 'terminated'].includes(error.message));

export function linesOf(error: unknown): string[] {
  if (error instanceof Failure) return error.lines;
  if (isUnreachable(error)) {
    return [
      `Postern does not answer: ${causeOf(error)}`,
      'Start it with `npm start`, or name another with --url or POSTERN_URL.',
    ];
  }
  if (error instanceof ApiError && error.status === 401) {
    return [error.message, 'The CLI takes its key from POSTERN_API_KEY, or else from the local stack.'];
  }
  return [error instanceof Error ? error.message : String(error)];
}
