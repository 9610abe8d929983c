import { drive, type Load, type Result } from './drive';
import { medianOf } from './report';
import type { Rig } from './rig';
import { cpuOf } from './usage';

export interface Measured<Part extends string> extends Result {
  /** How long after the last receipt the projection had caught up. */
  lagMs: number;
  /** Microseconds of processor time for each delivery. */
  cpu: Record<Part | 'node', number>;
}

export async function warmUp(rig: Rig, load: Load): Promise<void> {
  const batch = load.batch ?? 1;
  await drive({ ...load, inputs: Math.ceil(load.inputs / 3 / batch) * batch }, rig.receiver);
  await rig.projected();
}

/** The run with the median rate, or at a fixed rate the median p99. */
export async function measure<Part extends string>(
  rig: Rig,
  load: Load,
  runs: number,
  parts: Record<Part, RegExp>,
): Promise<Measured<Part>> {
  const results = [];
  while (results.length < runs) {
    const before = cpuOf(rig.pid, parts);
    const result = { ...(await drive(load, rig.receiver)), lagMs: await rig.projected(), cpu: cpuOf(rig.pid, parts) };
    for (const part of Object.keys(before) as Part[]) {
      result.cpu[part] = ((result.cpu[part] - before[part]) * 1000) / (load.inputs * (load.fanOut ?? 1));
    }
    results.push(result);
  }
  return {
    ...medianOf(results, ({ p99, perSecond }) => (load.rate ? p99 : perSecond)),
    missing: results.reduce((sum, { missing }) => sum + missing, 0),
  };
}
