import { Injectable } from '@nestjs/common';
import { Database } from '@postern/database';
import { z } from 'zod';

export const rebuildView = z.object({
  status: z.enum(['idle', 'running', 'done']),
  read: z.int().describe('Kafka records read so far.'),
  total: z.int().describe('0 until a projector has taken the rebuild up.'),
});

type RebuildView = z.output<typeof rebuildView>;

/** Asks for a rebuild of the projection, which a projector carries out. */
@Injectable()
export class Rebuilds {
  constructor(private readonly database: Database) {}

  /** One that is running already goes on. */
  async start(): Promise<RebuildView> {
    await this.database.query(`UPDATE rebuild SET status = 'running', read = 0, total = 0 WHERE status <> 'running'`);
    return this.get();
  }

  async get(): Promise<RebuildView> {
    const [row] = await this.database.query('SELECT status, read::float8, total::float8 FROM rebuild');
    return rebuildView.parse(row);
  }
}
