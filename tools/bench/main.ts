import { messageOf } from '@postern/domain';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { drive, type Load } from './drive';
import { chart, type Row, TABLE_HEAD, tableRow } from './report';
import { Rig } from './rig';
import type { Target } from './senders';
import { cpuOf, peakMegabytes, type Usage } from './usage';
import { RELAY, singly, type Workload, WORKLOADS } from './workloads';

const IDLE_MS = 4000;

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: '' },
    runs: { type: 'string', default: '3' },
    targets: { type: 'string' },
    port: { type: 'string', default: '9900' },
  },
});

/** Another engine, whose webhooks point at the receiver's port, beside the relay. */
function otherEngine(file: string): Workload[] {
  const { targets } = JSON.parse(readFileSync(file, 'utf8')) as { targets: Target[] };
  const prepare = (rig: Rig) => rig.receiver.listen(Number(values.port)).then(() => singly(targets, 100_000));
  return [...WORKLOADS.filter(({ name }) => name === RELAY), { name: file, against: RELAY, prepare }];
}

async function projectionLag(rig: Rig): Promise<number> {
  const start = performance.now();
  for (;;) {
    const { consumers } = await rig.call<{ consumers: { group: string; lag: number }[] }>('GET', '/v1/system');
    if (consumers.every(({ group, lag }) => group !== 'postern.projector' || lag === 0))
      return performance.now() - start;
    await sleep(100);
  }
}

/** The run with the median rate, or at a fixed rate the median p99, after a shorter one that warms up. */
async function measure(load: Load, rig: Rig): Promise<Omit<Row, 'name'>> {
  const batch = load.batch ?? 1;
  await drive({ ...load, inputs: Math.ceil(load.inputs / 3 / batch) * batch }, rig.receiver);
  const runs = [];
  for (let run = 0; run < Number(values.runs); run++) {
    const before = cpuOf(rig.pid);
    const result = { ...(await drive(load, rig.receiver)), lagMs: await projectionLag(rig), cpu: cpuOf(rig.pid) };
    for (const part of Object.keys(before) as (keyof Usage)[]) {
      result.cpu[part] = ((result.cpu[part] - before[part]) * 1000) / (load.inputs * (load.fanOut ?? 1));
    }
    runs.push(result);
  }
  const median = runs.toSorted((a, b) => (load.rate ? a.p99 - b.p99 : a.perSecond - b.perSecond))[runs.length >> 1];
  if (!median) throw new Error('--runs must be 1 or more.');
  return { ...median, missing: runs.reduce((sum, { missing }) => sum + missing, 0) };
}

async function idleShare(rig: Rig): Promise<number> {
  await sleep(IDLE_MS);
  const before = cpuOf(rig.pid).node;
  await sleep(IDLE_MS);
  return (100 * (cpuOf(rig.pid).node - before)) / IDLE_MS;
}

/** So that no workload pays for what an earlier one left waiting. */
async function removeTenants(rig: Rig): Promise<void> {
  const { data } = await rig.call<{ data: { id: string }[] }>('GET', '/v1/tenants?limit=250');
  for (const { id } of data) if (id !== 'default') await rig.call('DELETE', `/v1/tenants/${id}`);
  rig.receiver.hangUp();
}

async function main(): Promise<void> {
  const workloads = values.targets
    ? otherEngine(values.targets)
    : WORKLOADS.filter(({ name }) => new RegExp(values.only, 'i').test(name));
  const rig = new Rig();
  const rows: Row[] = [];
  try {
    await rig.start();
    console.log(`Idle, Node uses ${(await idleShare(rig)).toFixed(1)}% of a core.\n\n${TABLE_HEAD}`);
    for (const workload of workloads) {
      const row = {
        name: workload.name,
        against: workload.against,
        ...(await measure(await workload.prepare(rig), rig)),
      };
      rows.push(row);
      console.log(tableRow(row, rows));
      await removeTenants(rig);
    }
    console.log(`\nNode's memory peaked at ${peakMegabytes(rig.pid)} MB.\n\n${chart(rows)}`);
  } finally {
    await rig.stop();
  }
  process.exit(rows.some(({ missing }) => missing > 0) ? 1 : 0);
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
