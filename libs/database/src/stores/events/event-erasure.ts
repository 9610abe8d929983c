import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import type { Session } from '../../database';
import { deliveriesOfEvent, replaysOfEvent } from '../history/finders';
import { lockHistoryOf } from '../history/periods';
import { keyArrays, OLD_EVENTS } from '../upgrade/old-tables';
import type { PayloadPlace } from './payload-blocks';

export interface EventKey {
  tenant_id: string;
  id: string;
}

/** In SQL, the deliveries and replays of the events whose tenants and ids are in the arrays $1 and $2. */
export const DELIVERIES_OF_EVENTS = `(
  SELECT found.* FROM unnest($1::text[], $2::text[]) AS given (tenant, wanted), LATERAL (
    SELECT * FROM ${deliveriesOfEvent('tenant', 'wanted')} AS sent UNION ALL SELECT * FROM ${replaysOfEvent('wanted')} AS replays
  ) AS found
)`;

const DELETE = `
  DELETE FROM event_rows WHERE id = ANY(ARRAY(SELECT key_of(wanted) FROM unnest($1::text[]) AS wanted))
  RETURNING block_id, block_start, size_bytes, body`;

/** Deletes events with their payloads, also from the blocks that they share. The session must be a transaction. */
export async function eraseEvents(events: EventKey[], session: Session): Promise<void> {
  await lockHistoryOf(events, session);
  await session.query(OLD_EVENTS.take, keyArrays(events));
  for (const place of await session.query<PayloadPlace>(`WITH gone AS (${DELETE}) SELECT * FROM gone`, [
    events.map(({ id }) => id),
  ]))
    await blankPayload(place, session);
}

/** Overwrites one payload in its block, if it has one. The others keep their places. */
async function blankPayload({ block_id, block_start, size_bytes }: PayloadPlace, session: Session): Promise<void> {
  const [block] = await session.query<{ data: Buffer }>('SELECT data FROM payload_blocks WHERE id = $1 FOR UPDATE', [
    block_id,
  ]);
  if (!block || block_start === null) return;
  const bytes = brotliDecompressSync(block.data).fill(0, block_start, block_start + size_bytes);
  await session.query('UPDATE payload_blocks SET data = $2 WHERE id = $1', [
    block_id,
    brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
  ]);
}
