import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';

/** What each part has used, from Linux's /proc, where a process's figures cover all its threads. Elsewhere, all is 0. */

const TICK_MS = 10;

/** Each part is known by its command line, where NUL ends an argument. */
export const SERVERS = { kafka: /\0kafka\.Kafka\0/, postgres: /^[^\0]*\/postgres\0/, s3: /\0org\.gaul\.s3proxy/ };

type Signs<Part extends string> = Record<Part, RegExp>;

function read(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** A process and all under it. One that fits no sign belongs where its parent does, and the first to `node`. */
function treeOf<Part extends string>(root: number, signs: Signs<Part>) {
  const pids = existsSync('/proc') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  const all = pids.map((pid): { pid: number; parent?: number; ms: number; part: Part | 'node' } => {
    // After the name come the parent, and later four times: its own as user and system, and its ended children's.
    const fields = read(pid, 'stat').replace(/.*\) /s, '').split(' ').map(Number);
    const ms = fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * TICK_MS, 0);
    return { pid: Number(pid), parent: fields[1], ms, part: 'node' };
  });
  const tree = all.filter(({ pid }) => pid === root);
  for (const { pid, part } of tree) {
    for (const child of all.filter(({ parent }) => parent === pid)) {
      const command = read(child.pid, 'cmdline');
      tree.push({ ...child, part: (Object.keys(signs) as Part[]).find((name) => signs[name].test(command)) ?? part });
    }
  }
  return tree;
}

/** Processor time in milliseconds. */
export function cpuOf<Part extends string>(root: number, signs: Signs<Part>): Record<Part | 'node', number> {
  const parts = ['node', ...Object.keys(signs)];
  const usage = Object.fromEntries(parts.map((part) => [part, 0])) as Record<Part | 'node', number>;
  for (const { part, ms } of treeOf(root, signs)) usage[part] += ms;
  return usage;
}

/** The peak memory of each Node process, in megabytes. */
export function peaksOf(root: number): number[] {
  return treeOf(root, SERVERS)
    .filter(({ part }) => part === 'node')
    .map(({ pid }) => Math.round(Number(/VmHWM:\s*(\d+)/.exec(read(pid, 'status'))?.[1] ?? 0) / 1024));
}

/** Each Node process's peak starts again from the memory that it has now. */
export function resetPeaks(root: number): void {
  for (const { pid, part } of treeOf(root, SERVERS)) if (part === 'node') writeFileSync(`/proc/${pid}/clear_refs`, '5');
}
