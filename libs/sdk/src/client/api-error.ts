/** An answer other than a success. The message is the problem's `detail`, which names the field and the fix. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly status: number,
    detail: string,
    /** The answer, if it was JSON. */
    readonly body?: unknown,
    /** How long the answer asked the caller to wait. */
    readonly retryAfterSeconds?: number,
  ) {
    super(detail);
  }
}
