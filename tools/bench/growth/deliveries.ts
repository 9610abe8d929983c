import { DAY } from '@postern/domain';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { cleanEnv, ROOT } from '../../harness/service-process';
import { drive } from '../drive';
import type { Rig } from '../rig';
import { inTurn } from '../senders';
import { createTenants } from '../tenants';
import { BATCH, httpBatches } from '../workloads';
import { CONSOLE, PORTAL } from './console';
import { expectCount, listing, type Operation, POLL_MS, type Subject, timeDeliveries } from './subject';

/** Publishes and delivers this many events of 1 KB, each to one of the new tenant's webhooks. */
async function tenantWith(rig: Rig, inputs: number, webhooksEach: number): Promise<string> {
  const tenants = await createTenants(rig, { count: 1, webhooksEach });
  const open = httpBatches(tenants, (place) => `bench.${place % webhooksEach}`);
  expectCount(
    'Missing deliveries',
    (await drive({ open, connections: 8, inputs, batch: BATCH }, rig.receiver)).missing,
    0,
  );
  await rig.projected();
  return inTurn(tenants, 0).id;
}

/** A projector looks for a rebuild to do once a second. That wait is not counted. */
const REBUILD: Operation = {
  name: 'Rebuild',
  isLong: true,
  async run(rig) {
    const call = (method: string) =>
      rig.operator.ok<{ status: string; total: number }>(method, '/v1/projection/rebuild');
    let start = performance.now();
    for (let rebuild = await call('POST'); rebuild.status !== 'done'; rebuild = await call('GET')) {
      if (rebuild.total === 0) start = performance.now();
      await sleep(POLL_MS);
    }
    return performance.now() - start;
  },
};

const CLI: Operation = {
  name: 'CLI, from its start to a list of deliveries',
  async run({ env }, tenantId) {
    const { stdout } = await promisify(execFile)(
      join(ROOT, 'bin/postern.js'),
      ['deliveries', '--json', '--tenant', tenantId],
      { env: { ...cleanEnv(), ...env } },
    );
    expectCount('Lines from the CLI', stdout.trim().split('\n').length, 50);
  },
};

export const HISTORY: Subject = {
  usual: 10_000,
  unit: 'deliveries',
  fill: (rig, size) => tenantWith(rig, size, size / 1000),
  operations: [
    listing('List deliveries', '/v1/deliveries', 50),
    listing('List deliveries of a rare status', '/v1/deliveries?status=failed', 0),
    listing('List events', '/v1/events', 50),
    listing('List events of one type', '/v1/events?event_type=bench.0', 50),
    CONSOLE,
    PORTAL,
    CLI,
    REBUILD,
  ],
};

/** A delivery and its replays count as one, so each run sends as many. */
const BULK_REPLAY: Operation = {
  name: 'Bulk replay to one endpoint',
  isLong: true,
  run: (rig, tenantId, size) =>
    timeDeliveries(rig, size, () => rig.operator.actingOn(tenantId).post('/v1/replays', { status: 'delivered' })),
};

const BACKFILL: Operation = {
  name: 'Backfill to a new endpoint',
  isLong: true,
  async run(rig, tenantId, size) {
    const client = rig.operator.actingOn(tenantId);
    const { id } = await client.post('/v1/webhooks', { url: rig.origins.http, event_types: ['bench.0'] });
    const since = new Date(Date.now() - DAY).toISOString();
    return timeDeliveries(rig, size, () => client.post(`/v1/webhooks/${id}/backfill`, { since }));
  },
};

export const REPLAY: Subject = {
  usual: 2000,
  unit: 'deliveries',
  fill: (rig, size) => tenantWith(rig, size, 1),
  operations: [BULK_REPLAY, BACKFILL],
};
