import { MINUTE } from '@postern/domain';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Servers } from '../../harness/servers';
import { until } from '../../harness/until';
import type { Rig } from '../rig';
import { range } from '../tenants';
import type { Tenant } from './tenant';

/** What a row works with. */
export interface Scene {
  rig: Rig;
  quiet: Tenant;
  /** The first of `others`. */
  busy: Tenant;
  others: Tenant[];
  /** Gives the count at this run's `--scale`. */
  scaled: (count: number) => number;
}

/** What other tenants do while the quiet one sends. Its latency counts from `act` until all that they are owed has come. */
export interface Row {
  name: string;
  /** How many tenants there are beside the quiet one. */
  others?: number;
  /** The row's rate counts as the machine's, or is compared with that. */
  rate?: 'machine' | 'alone';
  /** What the quiet tenant does four times a second, in place of sending an event. */
  quietly?: (quiet: Tenant) => Promise<unknown>;
  prepare?: (scene: Scene) => Promise<unknown>;
  act: (scene: Scene) => Promise<unknown>;
  /** Ends what would weigh on the next row. */
  cleanUp?: (scene: Scene) => Promise<unknown>;
}

/** Waits until these consumers have finished all that was written for them. */
export async function caughtUp({ operator }: Rig, ...groups: string[]): Promise<void> {
  const hasCaughtUp = async (name: string) => {
    const { consumers } = await operator.get<{ consumers: { group: string; lag: number }[] }>('/v1/system');
    return consumers.every(({ group, lag }) => group !== `postern.${name}` || lag === 0);
  };
  for (const name of groups) await until(() => hasCaughtUp(name), 10 * MINUTE, 250);
}

/** Postgres is frozen while the work lasts. That is harder to notice than a server that refuses connections. */
export async function withoutPostgres({ home }: Rig, work: () => Promise<unknown>): Promise<void> {
  const pid = parseInt(readFileSync(join(home, 'postgres', 'data', 'postmaster.pid'), 'utf8'));
  const end = new Servers(() => pid).freeze('postgres');
  const thaw = () => void end();
  process.on('SIGINT', thaw).on('SIGTERM', thaw);
  await work().finally(() => {
    process.off('SIGINT', thaw).off('SIGTERM', thaw);
    thaw();
  });
}

/** Each of so many callers repeats the work until the time is over. */
export async function repeatFor(ms: number, callers: number, work: () => Promise<unknown>): Promise<void> {
  const end = performance.now() + ms;
  await Promise.all(
    range(callers).map(async () => {
      while (performance.now() < end) await work();
    }),
  );
}
