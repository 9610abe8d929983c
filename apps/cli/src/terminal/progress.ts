import { setTimeout as sleep } from 'node:timers/promises';
import { note } from './output';

const POLL_MS = 250;
const WIDTH = 30;
/** Where the output is a log file, a line now and then takes the bar's place. */
const LINE_MS = 5000;

function barOf(done: number, total: number): string {
  if (total === 0) return 'Waiting for it to begin';
  const share = Math.min(done / total, 1);
  const bar = '#'.repeat(Math.floor(share * WIDTH)).padEnd(WIDTH, '-');
  return `[${bar}] ${Math.floor(share * 100)}%  ${done.toLocaleString('en')} of ${total.toLocaleString('en')}`;
}

/** Shows a job's progress until it ends or the signal aborts, and gives its last state. */
export async function follow<Job extends { status: string; total: number }>(
  first: Job,
  read: () => Promise<Job>,
  doneOf: (job: Job) => number,
  signal: AbortSignal,
): Promise<Job> {
  let [job, notedAt] = [first, 0];
  const show = () => {
    const bar = barOf(doneOf(job), job.total);
    if (process.stderr.isTTY) process.stderr.write(`\r${bar}\x1b[K`);
    else if (job.status !== 'running' || Date.now() - notedAt >= LINE_MS) {
      note(bar);
      notedAt = Date.now();
    }
  };
  if (job.status !== 'running') return job;
  try {
    show();
    while (job.status === 'running' && !signal.aborted) {
      await sleep(POLL_MS);
      job = await read();
      show();
    }
  } finally {
    if (process.stderr.isTTY) note('');
  }
  return job;
}
