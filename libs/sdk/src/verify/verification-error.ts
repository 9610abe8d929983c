const STATUSES = {
  // The receiver's own mistakes are a 500, which every profile retries.
  bad_secret: 500,
  parsed_body: 500,
  missing_header: 400,
  malformed_header: 400,
  malformed_body: 400,
  too_large: 413,
  mismatch: 401,
  stale: 401,
};

/** A request that must not be trusted. The message names the cause, and quotes no secret and nothing of the request. */
export class VerificationError extends Error {
  override readonly name = 'VerificationError';
  /** What to answer. Fastify, Express and Nest all read this field. */
  readonly statusCode: number;

  constructor(
    readonly code: keyof typeof STATUSES,
    message: string,
  ) {
    super(message);
    this.statusCode = STATUSES[code];
  }
}
