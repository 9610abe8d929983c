import type { Event } from '@postern/domain';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { column, copyOf } from '../../columns';
import type { Session } from '../../database';
import { prepared } from '../../statements';
import { groupBy, tableOf } from '../history/periods';

/** Reading one payload costs its whole block, and a larger block would shrink little more. */
const MAX_BLOCK_BYTES = 256 * 1024;
/** Less than this would not shrink by as much as a block's own row takes. */
const MIN_BLOCK_BYTES = 512;
const BLOCKS_PER_READ = 50;

const NEXT_ID = prepared(`SELECT nextval('payload_block_ids')::float8 AS id`);

/** A full block takes about a millisecond. Handing that to another thread would double its cost. */
const FAST = {
  params: { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 },
  chunkSize: 64 * 1024,
};

/** An event, and where its payload goes. With no block, that is its own row. */
export interface PlacedEvent {
  event: Event;
  block?: Block;
  start?: number;
}

interface Block {
  id: number;
  bodies: Buffer[];
  bytes: number;
}

/** Where a stored payload is. pg gives a bigint as text. */
export interface PayloadPlace {
  block_id: string | null;
  block_start: number | null;
  size_bytes: number;
  body: Buffer | null;
}

/** Stores the payloads in blocks. Each holds one tenant's, so deleting a tenant deletes whole blocks. */
export async function writeBlocks(events: Event[], period: string, session: Session): Promise<PlacedEvent[]> {
  const [placed, blocks]: [PlacedEvent[], Block[]] = [[], []];
  for (const own of groupBy(events, ({ tenant_id }) => tenant_id).values()) {
    const isSmall = own.reduce((sum, { body }) => sum + body.length, 0) < MIN_BLOCK_BYTES;
    let block: Block | undefined;
    for (const event of own) {
      if (isSmall) placed.push({ event });
      else {
        if (!block || block.bytes + event.body.length > MAX_BLOCK_BYTES)
          blocks.push((block = { id: 0, bodies: [], bytes: 0 }));
        placed.push({ event, block, start: block.bytes });
        block.bodies.push(event.body);
        block.bytes += event.body.length;
      }
    }
  }
  if (blocks.length === 0) return placed;

  // The sequence goes in steps of more blocks than a batch can have.
  const [first] = await session.query<{ id: number }>(NEXT_ID);
  const rows = blocks.map((block, index) => {
    block.id = (first?.id ?? 0) + index;
    return { id: block.id, data: brotliCompressSync(Buffer.concat(block.bodies, block.bytes), FAST) };
  });
  await session.query(
    ...copyOf(tableOf('payload_blocks', period), rows, {
      id: column.bigint(({ id }) => id),
      data: column.bytes(({ data }) => data),
    }),
  );
  return placed;
}

/** Gives each row its `body`, and leaves out those whose block is gone. Each block is read once. */
export async function withPayloads<Row extends PayloadPlace>(
  rows: Row[],
  session: Session,
): Promise<(Row & { body: Buffer })[]> {
  const byBlock = groupBy(rows, ({ block_id }) => block_id);
  const ids = [...byBlock.keys()].filter((id) => id !== null);
  while (ids.length > 0) {
    const sql = 'SELECT id, data FROM payload_blocks WHERE id = ANY((SELECT $1::bigint[])::bigint[])';
    for (const { id, data } of await session.query<{ id: string; data: Buffer }>(sql, [
      ids.splice(0, BLOCKS_PER_READ),
    ])) {
      const bytes = brotliDecompressSync(data, { chunkSize: 64 * 1024 });
      for (const row of byBlock.get(id) ?? []) {
        const start = row.block_start ?? 0;
        row.body = Buffer.from(bytes.subarray(start, start + row.size_bytes));
      }
    }
  }
  return rows.filter((row): row is Row & { body: Buffer } => row.body !== null);
}
