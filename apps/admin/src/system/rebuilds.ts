import { Injectable } from '@nestjs/common';
import { RebuildStore } from '@postern/database';
import { nameSchemas } from '@postern/domain';
import { z } from 'zod';

export const rebuildView = z.object({
  status: z.enum(['idle', 'running', 'done']),
  read: z.int().describe('Kafka records read so far.'),
  total: z.int().describe('0 until a projector has taken the rebuild up.'),
});

nameSchemas({ Rebuild: rebuildView });

type RebuildView = z.output<typeof rebuildView>;

/** Asks for a rebuild of the projection, which a projector carries out. */
@Injectable()
export class Rebuilds {
  constructor(private readonly store: RebuildStore) {}

  /** One that is running already goes on. */
  async start(): Promise<RebuildView> {
    await this.store.request();
    return this.get();
  }

  get(): Promise<RebuildView> {
    return this.store.get();
  }
}
