import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { drive } from '../drive';
import { POSTERN, type Rig } from '../rig';
import { inTurn } from '../senders';
import { createTenants } from '../tenants';
import { BATCH, httpBatches } from '../workloads';
import { CONSOLE } from './console';
import { demand, listing, type Operation, type Subject } from './subject';

const POLL_MS = 25;
/** Longer than a bulk replay rests between its steps. */
const PATIENCE_MS = 60_000;

/** Publishes and delivers this many events of 1 KB, each to one of the new tenant's webhooks. */
async function tenantWith(rig: Rig, inputs: number, webhooksEach: number): Promise<string> {
  const tenants = await createTenants(rig, { count: 1, webhooksEach });
  const open = httpBatches(tenants, (place) => `bench.${place % webhooksEach}`);
  demand('Missing deliveries', (await drive({ open, connections: 8, inputs, batch: BATCH }, rig.receiver)).missing, 0);
  await rig.projected();
  return inTurn(tenants, 0).id;
}

/** A projector looks for a rebuild to do once a second. That wait is not counted. */
const REBUILD: Operation = {
  name: 'Rebuild',
  isLong: true,
  async run(rig) {
    const call = (method: string) => rig.call<{ status: string; total: number }>(method, '/v1/projection/rebuild');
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
    const { stdout } = await promisify(execFile)(POSTERN, ['deliveries', '--json', '--tenant', tenantId], { env });
    demand('Lines from the CLI', stdout.trim().split('\n').length, 50);
  },
};

export const HISTORY: Subject = {
  usual: 10_000,
  unit: 'deliveries',
  fill: (rig, size) => tenantWith(rig, size, size / 1000),
  operations: [
    listing('List deliveries', '/v1/deliveries', 50),
    listing('List deliveries of a rare status', '/v1/deliveries?status=failed', 0),
    CONSOLE,
    CLI,
    REBUILD,
  ],
};

/** From the call to the last receipt. A delivery and its replays count as one, so each run sends as many. */
const BULK_REPLAY: Operation = {
  name: 'Bulk replay to one endpoint',
  isLong: true,
  async run(rig, tenantId, size) {
    const arrived = new Set<number>();
    let last = performance.now();
    rig.receiver.onArrival = (seq) => {
      arrived.add(seq);
      last = performance.now();
    };
    const start = last;
    await rig.call('POST', '/v1/replays', { status: 'delivered' }, tenantId);
    while (arrived.size < size && performance.now() - last < PATIENCE_MS) await sleep(POLL_MS);
    demand('Replayed deliveries', arrived.size, size);
    return last - start;
  },
};

export const REPLAY: Subject = {
  usual: 2000,
  unit: 'deliveries',
  fill: (rig, size) => tenantWith(rig, size, 1),
  operations: [BULK_REPLAY],
};
