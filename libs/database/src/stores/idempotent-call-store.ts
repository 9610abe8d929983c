import { randomId } from '@postern/domain';
import { Store } from './store';

const EXPIRED = `created_at <= now() - interval '24 hours'`;
const BATCH = 1000;
/** About what a call takes beside its answer, with its index entries. */
export const CALL_ROW_BYTES = 300;

/** A call is answered within 10 seconds, so one that has had 12 has most likely lost its process. */
const CLAIM = `
  INSERT INTO idempotent_calls AS old VALUES ($1, $2, $3, $4, 1, now() + interval '12 seconds', NULL, $5)
  ON CONFLICT (id) DO UPDATE SET tries = old.tries + 1, busy_until = excluded.busy_until
  WHERE old.answer IS NULL AND old.busy_until <= now() AND old.fingerprint = $2 AND NOT (old.${EXPIRED})
  RETURNING id, nonce, created_at, tries`;

const FIND = `
  WITH expired AS (DELETE FROM idempotent_calls WHERE id = $1 AND ${EXPIRED})
  SELECT fingerprint, answer FROM idempotent_calls WHERE id = $1 AND NOT (${EXPIRED})`;

const DELETE_EXPIRED = `
  WITH gone AS (
    DELETE FROM idempotent_calls WHERE id = ANY(ARRAY(
      SELECT id FROM idempotent_calls WHERE ${EXPIRED} ORDER BY created_at LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
    )) RETURNING id
  ) SELECT FROM gone`;

const BYTES = `
  SELECT coalesce(sum(${CALL_ROW_BYTES} + coalesce(octet_length(answer), 0)), 0)::float8 AS bytes
  FROM idempotent_calls WHERE tenant_id = $1`;

const UNANSWERED = 'id = $1 AND nonce = $2 AND answer IS NULL';

/** The right to carry out a call. */
export interface CallClaim {
  id: Buffer;
  nonce: string;
  created_at: Date;
  tries: number;
}

interface StoredCall {
  fingerprint: Buffer;
  answer: Buffer | null;
}

/** The calls of the last day that had an Idempotency-Key, shared by all replicas. */
export class IdempotentCallStore extends Store {
  /** Deletes one batch, and says whether there may be more. */
  async deleteExpired(): Promise<boolean> {
    return (await this.database.query(DELETE_EXPIRED)).length === BATCH;
  }

  /** What the calls that were claimed for this tenant take. */
  async bytesOf(tenantId: string): Promise<number> {
    return (await this.database.query<{ bytes: number }>(BYTES, [tenantId]))[0]?.bytes ?? 0;
  }

  /** Gives nothing if the call is answered, is under way, or had another body. */
  async claim(id: Buffer, fingerprint: Buffer, tenantId?: string): Promise<CallClaim | undefined> {
    return (await this.database.query<CallClaim>(CLAIM, [id, fingerprint, randomId(), new Date(), tenantId]))[0];
  }

  async find(id: Buffer): Promise<StoredCall | undefined> {
    return (await this.database.query<StoredCall>(FIND, [id]))[0];
  }

  async answer({ id, nonce }: CallClaim, sealed: Buffer): Promise<void> {
    await this.database.query(`UPDATE idempotent_calls SET answer = $3 WHERE ${UNANSWERED}`, [id, nonce, sealed]);
  }

  /** Lets a repeat go on with the call at once. */
  async release({ id, nonce, tries }: CallClaim): Promise<void> {
    const sql = `UPDATE idempotent_calls SET busy_until = now() WHERE ${UNANSWERED} AND tries = $3`;
    await this.database.query(sql, [id, nonce, tries]);
  }

  /** Frees the key, unless a repeat has taken the call over. */
  async forget({ id, nonce, tries }: CallClaim): Promise<void> {
    await this.database.query(`DELETE FROM idempotent_calls WHERE ${UNANSWERED} AND tries = $3`, [id, nonce, tries]);
  }
}
