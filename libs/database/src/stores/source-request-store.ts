import { KEPT_SOURCE_REQUESTS, type SourceRequestRecord, type TokenClaim } from '@postern/domain';
import { Store } from './store';

const FIELDS = 'received_at, accepted, detail, event_count, email_id, problems';

const INSERT = `
  INSERT INTO source_requests (source_id, ${FIELDS})
  SELECT source_id, ${FIELDS} FROM json_populate_recordset(NULL::source_requests, $1)
  WHERE source_id IN (SELECT id FROM sources)`;

const TRIM = `
  DELETE FROM source_requests WHERE id IN (
    SELECT id FROM (
      SELECT id, row_number() OVER (PARTITION BY source_id, accepted ORDER BY id DESC) AS place
      FROM source_requests WHERE source_id = ANY($1)
    ) AS ranked WHERE place > ${KEPT_SOURCE_REQUESTS}
  )`;

const CLAIM = `
  INSERT INTO source_tokens AS old
  SELECT DISTINCT ON (id) id, digest, expires_at
  FROM json_populate_recordset(NULL::source_tokens, $1) WITH ORDINALITY ORDER BY id, ordinality
  ON CONFLICT (id) DO UPDATE SET digest = old.digest RETURNING id, digest`;

/** The hour allows for a difference between the clocks of Postgres and of ingest. */
const DELETE_EXPIRED = `
  DELETE FROM source_tokens WHERE id = ANY(ARRAY(
    SELECT id FROM source_tokens WHERE expires_at < now() - interval '1 hour' LIMIT $1 FOR UPDATE SKIP LOCKED
  ))`;

/** The last requests of each source, and the tokens that came with requests whose signature does not cover the body. */
export class SourceRequestStore extends Store {
  /** Also deletes the older requests that these replace. */
  async insert(records: SourceRequestRecord[]): Promise<void> {
    await this.database.query(INSERT, [JSON.stringify(records)]);
    await this.database.query(TRIM, [records.map(({ source_id }) => source_id)]);
  }

  list(sourceId: string): Promise<Omit<SourceRequestRecord, 'source_id'>[]> {
    const sql = `SELECT ${FIELDS} FROM source_requests WHERE source_id = $1 ORDER BY received_at DESC, id DESC`;
    return this.database.query(sql, [sourceId]);
  }

  /** Gives the digest that came first with each token. It also deletes expired tokens, more than it adds. */
  async claimTokens(claims: TokenClaim[]): Promise<Map<string, string>> {
    await this.database.query(DELETE_EXPIRED, [claims.length + 100]);
    const rows = await this.database.query<Omit<TokenClaim, 'expires_at'>>(CLAIM, [JSON.stringify(claims)]);
    return new Map(rows.map(({ id, digest }) => [id, digest]));
  }
}
