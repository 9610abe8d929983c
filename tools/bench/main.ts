import { messageOf } from '@postern/domain';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { checkoutOf, lastRelease } from './earlier-commit';
import { reportFairness } from './fairness/fairness';
import { ROWS } from './fairness/rows';
import { reportGrowth, SUBJECTS } from './growth/growth';
import { reportHistory } from './history/history';
import { QUEUE_ROWS } from './queues/rows';
import type { Rig } from './rig';
import type { Target } from './senders';
import { reportSizing } from './sizing/sizing';
import { reportThroughput } from './throughput';
import { MAIN_ROWS, RELAY, singly, type Workload, WORKLOADS } from './workloads';

/** Another engine, whose webhooks point at the receiver's port, beside the relay. */
function otherEngine(file: string, port: number): Workload[] {
  const { targets } = JSON.parse(readFileSync(file, 'utf8')) as { targets: Target[] };
  const prepare = (rig: Rig) => rig.receiver.listen(port).then(() => singly(targets, 100_000));
  return [...WORKLOADS.filter(({ name }) => name === RELAY), { name: file, shareOf: RELAY, prepare }];
}

/** Each table gets a Postern of its own. Gives the number of inputs that went missing. */
async function main(): Promise<number> {
  const { values } = parseArgs({
    options: {
      only: { type: 'string', default: '' },
      runs: { type: 'string', default: '3' },
      against: { type: 'string' },
      alone: { type: 'boolean' },
      quick: { type: 'boolean' },
      scale: { type: 'string' },
      topology: { type: 'string', default: '' },
      targets: { type: 'string' },
      port: { type: 'string', default: '9900' },
    },
  });
  const runs = Number(values.runs);
  if (!Number.isInteger(runs) || runs < 1) throw new Error('--runs must be a whole number, 1 or more.');
  const scale = Number(values.scale ?? (values.quick ? 0.25 : 1));
  if (!(scale > 0 && scale < Infinity)) throw new Error('--scale must be a number above 0, such as 0.1.');
  if (values.targets) return reportThroughput(otherEngine(values.targets, Number(values.port)), { runs, scale });

  // From the start of a word, so that "mail" does not choose the rows about lists of emails.
  const only = new RegExp(`\\b(?:${values.only})`, 'i');
  const chosen = <Row extends { name: string }>(table: string, rows: Row[]) =>
    rows
      .filter(({ name }) => only.test(table) || only.test(name))
      .filter(({ name }) => !values.quick || MAIN_ROWS.includes(name));
  const workloads = chosen('throughput', [...WORKLOADS, ...QUEUE_ROWS]);
  const subjects = SUBJECTS.map((subject) => ({ ...subject, operations: chosen('growth', subject.operations) })).filter(
    ({ operations }) => operations.length > 0,
  );
  const fairness = chosen('fairness', ROWS);
  const hasSizing = !values.quick && only.test('sizing');
  // It writes 10 GB, so it runs only if it is named.
  const hasHistory = values.only !== '' && only.test('history');
  if (workloads.length + subjects.length + fairness.length === 0 && !hasSizing && !hasHistory) {
    throw new Error(
      '--only must match the name of a row, or of a table: throughput, fairness, growth, sizing or history.',
    );
  }

  let missing = 0;
  if (workloads.length > 0) {
    const name = values.against ?? (values.only || values.alone ? undefined : lastRelease());
    const earlier = name === undefined ? undefined : { name, checkout: checkoutOf(name) };
    missing += await reportThroughput(workloads, { runs, scale, earlier });
  }
  if (fairness.length > 0) missing += await reportFairness(fairness, scale, values.topology);
  if (subjects.length > 0) await reportGrowth(subjects, runs);
  if (hasSizing) missing += await reportSizing(runs, scale);
  if (hasHistory) missing += await reportHistory(scale);
  return missing;
}

main().then(
  (missing) => process.exit(missing > 0 ? 1 : 0),
  (error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  },
);
