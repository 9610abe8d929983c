import { existsSync, readdirSync, readFileSync } from 'node:fs';

/** What each part has used, from Linux's /proc. Elsewhere, all is 0. */

const TICK_MS = 10;
const SERVERS = { kafka: 'kafka.Kafka', postgres: 'postgres', s3: 's3proxy' };

export type Usage = Record<'node' | keyof typeof SERVERS, number>;

function read(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** Processor time in milliseconds of Postern's own process and of the servers under it. */
export function cpuOf(postern: number): Usage {
  const pids = existsSync('/proc') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  const all = pids.map((pid) => {
    // After the name come the parent, and later four times: its own as user and system, and its ended children's.
    const fields = read(pid, 'stat').replace(/.*\) /s, '').split(' ').map(Number);
    return {
      pid: Number(pid),
      parent: fields[1],
      ms: fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * TICK_MS, 0),
    };
  });
  const usage = { node: all.find(({ pid }) => pid === postern)?.ms ?? 0, kafka: 0, postgres: 0, s3: 0 };
  for (const child of all.filter(({ parent }) => parent === postern)) {
    const command = read(child.pid, 'cmdline');
    const [part = 'node'] = Object.entries(SERVERS).find(([, sign]) => command.includes(sign)) ?? [];
    usage[part as keyof Usage] += all.reduce(
      (sum, { pid, parent, ms }) => sum + ([pid, parent].includes(child.pid) ? ms : 0),
      0,
    );
  }
  return usage;
}

export function peakMegabytes(pid: number): number {
  return Math.round(Number(/VmHWM:\s*(\d+)/.exec(read(pid, 'status'))?.[1] ?? 0) / 1024);
}
