/** A fault on Postern's side that passes, such as a dependency that is down. The input is good: try it again. */
export class Unavailable extends Error {
  /** If work waits on the fault for long, the public `/readyz` shows `what`. Only the log shows `cause`. */
  constructor(
    readonly what: string,
    cause?: unknown,
  ) {
    super(`${what} is unavailable${cause === undefined ? '' : `: ${messageOf(cause)}`}`, { cause });
  }
}

/**
 * A fault on Postern's side that lasts until the operator acts, such as a missing permission or a full disk. The input
 * is good, so work waits as it does for any Unavailable. It tries again slowly, and meanwhile the service is not ready.
 */
export class LastingFault extends Unavailable {
  /** What the public `/readyz` shows. */
  readonly summary: string;

  /** `problem` continues the sentence that `what` starts. Write both yourself, with no secret or tenant's data in them. */
  constructor(what: string, problem: string, cause?: unknown) {
    super(what, cause);
    this.summary = `${what} ${problem}`;
    this.message = cause === undefined ? this.summary : `${this.summary}: ${messageOf(cause)}`;
  }
}

/** A request that Postern refuses. The message names the cause and the fix, and is safe to show to the caller. */
export class Refusal extends Error {
  constructor(
    readonly kind:
      'malformed' | 'unauthorized' | 'forbidden' | 'not_found' | 'conflict' | 'changed' | 'too_large' | 'invalid',
    message: string,
  ) {
    super(message);
  }
}

/** The tenant is over one of its limits, and may try again later. This is not a `Refusal`, because over SMTP that would bounce the message. */
export class OverQuota extends Error {
  constructor(
    message: string,
    readonly retryAfterSeconds: number,
  ) {
    super(message);
  }
}

/** So much of the tenant's work is waiting for its turn that no more is taken. It is answered as a quota is. */
export class OverShare extends OverQuota {
  constructor(waiting: string) {
    super(`This tenant has ${waiting} waiting already. Send fewer at once, and this one again in a second.`, 1);
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
