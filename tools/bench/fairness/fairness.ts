import { messageOf, SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { figure, tableHead, tableRow } from '../report';
import { type Rig, withRigs } from '../rig';
import { peaksOf, resetPeaks } from '../usage';
import { caughtUp, type Row, type Scene } from './scene';
import { Tenant } from './tenant';

const QUIET_MS = 250;
const TOPOLOGIES = { 'npm start': 'npm start', 'services apart': 'services' } as const;
const COLUMNS = ['Quiet p50, ms', 'p99', 'Worst', 'Busy, a second', 'Lost', 'Out of order', 'Node, MB', 'Took, s'];

/** All rows of a topology share one Postern, and each has new tenants. Gives the deliveries that were lost or out of order. */
export async function reportFairness(rows: Row[], scale: number, only: string): Promise<number> {
  let faults = 0;
  const topologies = Object.entries(TOPOLOGIES).filter(([name]) => name.includes(only));
  if (topologies.length === 0) throw new Error('--topology must be npm or services.');
  for (const [title, topology] of topologies) {
    console.log(tableHead(`Fairness, ${title}`, ...COLUMNS));
    await withRigs([{ topology }], async (rig) => {
      const table = new Table(rig, scale);
      await table.warmUp();
      for (const row of rows) {
        faults += await table.measure(row).catch((error: unknown) => {
          console.log(tableRow(`${row.name} failed: ${messageOf(error)}`));
          return 1;
        });
      }
    });
  }
  return faults;
}

class Table {
  private machineRate?: number;

  constructor(
    private readonly rig: Rig,
    private readonly scale: number,
  ) {}

  /** Code that has not been compiled yet would make the first row look worse than the rest. */
  async warmUp(): Promise<void> {
    const [tenant] = (await Tenant.create(this.rig, 1)) as [Tenant];
    await tenant.addWebhooks(1);
    for (let round = 0; round < 20; round++) await tenant.send(250);
    await tenant.drained();
  }

  async measure(row: Row): Promise<number> {
    const { rig } = this;
    const began = performance.now();
    const scene = await this.prepare(row);
    const { quiet, others } = scene;
    const pids = rig.processes.map(({ pid }) => pid ?? 0);
    pids.forEach(resetPeaks);

    const stopping = new AbortController();
    const sending = repeatQuietly(() => actQuietly(row, quiet), stopping.signal);
    const start = performance.now();
    await row
      .act(scene)
      .then(() => Promise.all(others.map((tenant) => tenant.drained())))
      .finally(() => stopping.abort());
    const refused = await sending;
    await quiet.drained();

    const sorted = quiet.latencies.toSorted((a, b) => a - b);
    const percentiles = [0.5, 0.99, 1].map((part) => sorted[Math.ceil(part * sorted.length) - 1] ?? NaN);
    const lost = others.reduce((sum, { missing }) => sum + missing, quiet.missing);
    const outOfOrder = others.reduce((sum, tenant) => sum + tenant.outOfOrder, 0);
    const peaks = pids.flatMap(peaksOf);
    const name = refused > 0 ? `${row.name} (the quiet tenant was refused ${refused} times)` : row.name;
    const memory = peaks.length > 1 ? `${figure(Math.max(...peaks))} at most each` : figure(peaks[0] ?? 0);
    await row.cleanUp?.(scene);
    const took = Math.round((performance.now() - began) / SECOND);
    console.log(tableRow(name, ...percentiles, this.ratesOf(row, others, start), lost, outOfOrder, memory, took));
    return lost + outOfOrder;
  }

  private async prepare(row: Row): Promise<Scene> {
    const { rig, scale } = this;
    const [quiet, busy, ...rest] = (await Tenant.create(rig, 1 + (row.others ?? 1))) as [Tenant, Tenant, ...Tenant[]];
    const scene = { rig, quiet, busy, others: [busy, ...rest], scaled: (count: number) => Math.ceil(count * scale) };
    await Promise.all([quiet.addWebhooks(1), ...scene.others.map((tenant) => tenant.watchOrder())]);
    await row.prepare?.(scene);
    // This shows that all services know the configuration, and that the row before has left nothing to do.
    await actQuietly(row, quiet);
    await quiet.drained();
    await caughtUp(rig, 'router', 'dispatcher', 'projector');
    for (const tenant of [quiet, ...scene.others]) tenant.latencies.length = tenant.arrivals.length = 0;
    return scene;
  }

  /** The shares are those of the time in which all the tenants still had deliveries coming. */
  private ratesOf({ rate }: Row, tenants: Tenant[], start: number): string {
    const all = tenants.map(({ arrivals }) => arrivals).filter(({ length }) => length > 0);
    if (all.length === 0) return '';
    const ends = all.map((arrivals) => arrivals.at(-1) ?? start);
    const total = (all.reduce((sum, { length }) => sum + length, 0) * SECOND) / (Math.max(...ends) - start);
    if (rate === 'machine') this.machineRate = total;
    if (rate === 'alone' && this.machineRate)
      return `${figure(total)}, which is ${(total / this.machineRate).toFixed(2)} of the twenty's`;
    if (all.length === 1) return figure(total);
    const firstEnd = Math.min(...ends);
    const counts = all.map((arrivals) => arrivals.filter((at) => at <= firstEnd).length);
    return `${figure(total)}, and the least share is ${(Math.min(...counts) / Math.max(...counts)).toFixed(2)} of the largest`;
  }
}

const actQuietly = ({ quietly }: Row, quiet: Tenant) => quietly?.(quiet) ?? quiet.send(1);

/** Acts on a fixed beat, whether or not earlier requests were answered. Gives how many were refused. */
async function repeatQuietly(act: () => Promise<unknown>, stopping: AbortSignal): Promise<number> {
  let refused = 0;
  const results: Promise<unknown>[] = [];
  do results.push(act().catch(() => refused++));
  while (await sleep(QUIET_MS, stopping));
  await Promise.all(results);
  return refused;
}
