import { setTimeout as sleep } from 'node:timers/promises';
import { measure, type Measured, medianRun, scaled, warmUp } from './measure';
import { chart, tableHead, tableRow } from './report';
import { type Rig, withRigs } from './rig';
import { removeTenants } from './tenants';
import { cpuOf, peaksOf, SERVERS } from './usage';
import type { Workload } from './workloads';

/** V8 tidies its heaps for half a minute after a start, which is not what idling costs. */
const SETTLING_MS = 40_000;
const IDLE_MS = 20_000;
const CPU = 'CPU µs: Node, Kafka, Postgres, S3';
const HEAD = ['Work', 'Delivered a second', 'Share', 'p50 ms', 'p99 ms', 'Projection lag, s', CPU, 'Missing'];

interface Method {
  runs: number;
  /** The share of each workload's inputs that is sent. A workload at a fixed rate always sends all. */
  scale: number;
  earlier?: { name: string; checkout: string };
}

type Row = Measured<keyof typeof SERVERS>;

async function idlePercent({ pid }: Rig): Promise<string> {
  await sleep(SETTLING_MS);
  const before = cpuOf(pid, SERVERS).node;
  await sleep(IDLE_MS);
  return `${((100 * (cpuOf(pid, SERVERS).node - before)) / IDLE_MS).toFixed(1)}%`;
}

/** Gives a row for each rig. The rigs take turns, and swap who goes first, so that a drift in speed favours neither. */
async function measureInTurn(workload: Workload, rigs: Rig[], { runs, scale }: Method): Promise<Row[]> {
  const { settings, ...plain } = workload;
  if (settings) return withRigs([{ env: await settings() }], (...own) => measureInTurn(plain, own, { runs, scale }));
  const sides = [];
  for (const rig of rigs) {
    const whole = await workload.prepare(rig);
    const load = whole.rate ? whole : scaled(whole, scale);
    await warmUp(rig, load);
    sides.push({ rig, load, results: [] as Row[] });
  }
  for (let run = 0; run < runs; run++) {
    for (const { rig, load, results } of run % 2 ? sides.toReversed() : sides)
      results.push(await measure(rig, load, SERVERS));
  }
  await Promise.all(rigs.map(removeTenants));
  for (const { load } of sides) await load.end?.();
  return sides.map(({ load, results }) => medianRun(load, results));
}

function ratiosOf(current: Row, earlier: Row): string[] {
  const totalCpu = ({ cpu }: Row) => Object.values(cpu).reduce((sum, micros) => sum + micros, 0);
  const rates = (['perSecond', 'p50', 'p99'] as const).map((name) => current[name] / earlier[name]);
  return [...rates, totalCpu(current) / totalCpu(earlier)].map((ratio) => ratio.toFixed(2));
}

/** Prints the table of rates, its chart, and the ratios to an earlier commit. Gives how many inputs went missing. */
export function reportThroughput(workloads: Workload[], method: Method): Promise<number> {
  const { earlier, scale } = method;
  const labelled = (text: string, side: number) => (side > 0 ? `${text} (${String(earlier?.name)})` : text);
  return withRigs(earlier ? [{}, { checkout: earlier.checkout }] : [{}], async (...rigs) => {
    if (scale < 1) console.log(`This short run sends ${scale} of the usual inputs, and does not measure idling.`);
    else
      console.log(
        `Idle, Node's share of a core is ${(await Promise.all(rigs.map(idlePercent))).map(labelled).join(' and ')}.`,
      );
    console.log(tableHead(...HEAD));
    const rows: (Row & { name: string })[] = [];
    const ratios = [];
    for (const workload of workloads) {
      const { name, shareOf, isBaseline, isNew } = workload;
      const results = await measureInTurn(workload, isBaseline || isNew ? rigs.slice(0, 1) : rigs, method);
      const [base] = rows
        .filter((row) => [shareOf].flat().includes(row.name))
        .sort((a, b) => a.perSecond - b.perSecond);
      for (const [side, { perSecond, p50, p99, lagMs, cpu, missing }] of results.entries()) {
        const share = base && side === 0 ? `${(perSecond / base.perSecond).toFixed(2)} of ${base.name}` : '';
        const micros = Object.values(cpu).map(Math.round).join(', ');
        console.log(tableRow(labelled(name, side), perSecond, share, p50, p99, lagMs / 1000, micros, missing));
      }
      rows.push(...results.map((result, side) => ({ ...result, name: labelled(name, side) })));
      if (results[0] && results[1]) ratios.push(tableRow(name, ...ratiosOf(results[0], results[1])));
    }
    const peaks = rigs.map(({ pid }) => `${peaksOf(pid).join(' + ')} MB`).map(labelled);
    console.log(`\nNode's memory peaked at ${peaks.join(' and ')}.\n\n${chart(rows)}`);
    if (earlier)
      console.log([tableHead(`Ratio to ${earlier.name}`, 'Rate', 'p50', 'p99', 'CPU'), ...ratios].join('\n'));
    return rows.reduce((sum, { missing }) => sum + missing, 0);
  });
}
