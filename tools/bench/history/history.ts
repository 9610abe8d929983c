import { withRigs } from '../rig';
import { reportBackfill } from './backfill';
import { reportExpiry } from './expiry';
import { createHistory, DAYS, fillDays } from './fill';
import { reportReads } from './reads';

/** Prints the tables about a long history: reading it, expiring it, and backfilling. Gives how many events went wrong. */
export async function reportHistory(scale: number): Promise<number> {
  await withRigs([{}], async (rig) => {
    const history = await createHistory(rig, scale);
    await fillDays(rig, history, DAYS);
    await rig.sql('CHECKPOINT');
    await reportReads(rig, history);
    await reportExpiry(rig, history);
  });
  // Its servers are the benchmark's, so they outlive the kill.
  return withRigs([{ topology: 'standalone' }], (rig) => reportBackfill(rig, scale));
}
