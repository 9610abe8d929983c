import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { countsOf, type Summary, sumOf } from './report';
import type { Plan } from './run';

const running = new Set<ChildProcess>();

/** Runs each plan in a process of its own, and sums them up. Says whether all passed. */
export async function runCampaign(plans: Plan[], parallel: number, say: (line: string) => void): Promise<boolean> {
  process.on('exit', () => running.forEach((child) => child.kill('SIGTERM')));
  const limit = pLimit(parallel);
  const summaries = await Promise.all(plans.map((plan) => limit(() => runApart(plan, say))));
  const failed = plans.filter((_, index) => summaries[index]?.violations !== 0);
  say('| Seed | Faults | Acknowledged | Lost | Repeated | Checks |\n| --- | --- | --- | --- | --- | --- |');
  for (const [index, plan] of plans.entries()) {
    const { acknowledged, lost, repeated } = summaries[index] ?? {};
    const verdict = failed.includes(plan) ? 'FAILED' : 'ok';
    say(`| ${[plan.seed, plan.faults.join(', '), acknowledged, lost, repeated, verdict].join(' | ')} |`);
  }
  const total = sumOf(summaries.filter((summary) => summary !== undefined));
  say(`\n${plans.length - failed.length} of ${plans.length} runs passed. ${countsOf(total)}`);
  for (const plan of failed) say(`To repeat: npm run chaos -- ${argumentsOf(plan).join(' ')}`);
  return failed.length === 0;
}

function argumentsOf(plan: Plan): string[] {
  return Object.entries(plan).flatMap(([name, value]) => [`--${name}`, String(value)]);
}

/** Gives nothing for a run that broke before it was judged. */
async function runApart(plan: Plan, say: (line: string) => void): Promise<Summary | undefined> {
  // A session of its own gives each run's endpoints their own share of the processor.
  const child = fork(join(__dirname, 'main.js'), argumentsOf(plan), { silent: true, detached: true });
  let summary: Summary | undefined;
  running.add(child.once('message', (message) => (summary = message as Summary)));
  const output = Promise.all([child.stdout, child.stderr].flatMap((stream) => (stream ? text(stream) : [])));
  await once(child, 'close');
  running.delete(child);
  say((await output).join(''));
  return summary;
}
