/** Why an endpoint gave no usable answer. */
export type Failure = 'dns' | 'refused' | 'tls' | 'timeout' | 'blocked' | 'connection';

/** What came of one request to an endpoint. */
export type Outcome = { startedAt: number; durationMs: number } & (
  { status: number; body: string; retryAfter?: string } | { failure: Failure; detail: string }
);
