import { setTimeout as sleep } from 'node:timers/promises';
import { measure, warmUp } from './measure';
import { chart, tableHead, tableRow } from './report';
import { Rig } from './rig';
import { removeTenants } from './tenants';
import { cpuOf, peaksOf, SERVERS } from './usage';
import type { Workload } from './workloads';

/** V8 tidies its heaps for half a minute after a start, which is not what idling costs. */
const SETTLING_MS = 40_000;
const IDLE_MS = 20_000;
const CPU = 'CPU µs: Node, Kafka, Postgres, S3';
const HEAD = ['Work', 'Delivered a second', 'Share', 'p50 ms', 'p99 ms', 'Projection lag, s', CPU, 'Missing'];

async function idleShare(rig: Rig): Promise<number> {
  await sleep(SETTLING_MS);
  const before = cpuOf(rig.pid, SERVERS).node;
  await sleep(IDLE_MS);
  return (100 * (cpuOf(rig.pid, SERVERS).node - before)) / IDLE_MS;
}

/** Prints the table of rates and its chart. Gives the number of inputs that went missing. */
export function reportThroughput(workloads: Workload[], runs: number): Promise<number> {
  const rig = new Rig();
  return rig.during(async () => {
    console.log(`Idle, Node uses ${(await idleShare(rig)).toFixed(1)}% of a core.\n${tableHead(...HEAD)}`);
    const rows = [];
    for (const workload of workloads) {
      const { name, against } = workload;
      const load = await workload.prepare(rig);
      await warmUp(rig, load);
      const { perSecond, p50, p99, lagMs, cpu, missing } = await measure(rig, load, runs, SERVERS);
      const base: { perSecond: number } | undefined = rows.find((row) => row.name === against);
      const share = base && against ? `${(perSecond / base.perSecond).toFixed(2)} of ${against}` : '';
      const micros = Object.values(cpu).map(Math.round).join(', ');
      console.log(tableRow(name, perSecond, share, p50, p99, lagMs / 1000, micros, missing));
      rows.push({ name, perSecond, missing });
      await removeTenants(rig);
    }
    const peaks = peaksOf(rig.pid);
    const each = peaks.length > 1 ? `, as the sum of each process's own peak (${peaks.join(', ')})` : '';
    console.log(`\nNode's memory peaked at ${peaks.reduce((sum, peak) => sum + peak, 0)} MB${each}.\n\n${chart(rows)}`);
    return rows.reduce((sum, { missing }) => sum + missing, 0);
  });
}
