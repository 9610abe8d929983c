import { figure, medianOf, tableHead, tableRow } from '../report';
import { type Rig, withRigs } from '../rig';
import { HISTORY, REPLAY } from './deliveries';
import { EMAILS, RAW } from './emails';
import { POLLING } from './polling';
import { OUTBOX, SOURCE } from './publishing';
import { STATS } from './stats';
import type { Operation, Subject } from './subject';

/** A rebuild covers every tenant, so its subject comes first. */
export const SUBJECTS = [HISTORY, REPLAY, STATS, EMAILS, RAW, POLLING, OUTBOX, SOURCE];

const WARM_UP_MS = 200;

async function time(rig: Rig, operation: Operation, tenantId: string, size: number, runs: number): Promise<number> {
  const warm = performance.now() + WARM_UP_MS;
  // A quick call is warmed up by many, and a slow one by one.
  while (!operation.isLong && performance.now() < warm) await operation.run(rig, tenantId, size);
  const times: number[] = [];
  while (times.length < runs) {
    const start = performance.now();
    const own = await operation.run(rig, tenantId, size);
    times.push(typeof own === 'number' ? own : performance.now() - start);
    if (operation.isLong) await rig.projected();
  }
  return medianOf(times, Number);
}

/** Each scale has a Postern of its own, so that whole tables are as large as the row says. */
function timeAll(subjects: Subject[], scale: number, runs: number): Promise<Map<Operation, number>> {
  return withRigs([{}], async (rig) => {
    const times = new Map<Operation, number>();
    for (const subject of subjects) {
      const size = subject.usual * scale;
      const tenantId = await subject.fill(rig, size);
      // Autovacuum would otherwise do this in the middle of a run.
      await rig.sql('VACUUM ANALYZE');
      for (const operation of subject.operations)
        times.set(operation, await time(rig, operation, tenantId, size, runs));
    }
    return times;
  });
}

/** Prints how long each operation takes at a usual size, and at ten times it. */
export async function reportGrowth(subjects: Subject[], runs: number): Promise<void> {
  console.log(tableHead('Work', 'Usual size', 'ms', 'ms at ten times it', 'Ratio'));
  const [small, large] = [await timeAll(subjects, 1, runs), await timeAll(subjects, 10, runs)];
  for (const { usual, unit, operations } of subjects) {
    for (const operation of operations) {
      const [once = NaN, tenfold = NaN] = [small.get(operation), large.get(operation)];
      console.log(tableRow(operation.name, `${figure(usual)} ${unit}`, once, tenfold, (tenfold / once).toFixed(1)));
    }
  }
}
