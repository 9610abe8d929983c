import { randomBytes, randomInt } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { liveRecords, record } from '../processes/records';

export type Release = () => void;

/**
 * Takes a folder for this process, asking `whileHeld` after each try, which throws to give up. Each taker records
 * itself first and looks for others second, so two never both win, and a dead holder's record counts for nothing.
 */
export async function lock(folder: string, whileHeld: (holder: number, tries: number) => void): Promise<Release> {
  const claims = join(folder, 'lock');
  mkdirSync(claims, { recursive: true, mode: 0o700 });
  for (let tries = 1; ; tries++) {
    const mine = record(claims, randomBytes(8).toString('hex'), process.pid);
    const rival = liveRecords(claims).find((claim) => claim.file !== mine.file);
    if (!rival) return mine.forget;
    mine.forget();
    whileHeld(rival.pid, tries);
    await sleep(randomInt(10, 100));
  }
}

export function lockHome(home: string): Promise<Release> {
  return lock(home, (holder, tries) => {
    // Two that start in the same instant both step back, so one look is not enough.
    if (tries < 6) return;
    throw new Error(
      `Postern is already running in ${home} (process ${holder}). Stop it, or set POSTERN_HOME to another folder.`,
    );
  });
}
