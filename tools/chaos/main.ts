import { messageOf } from '@postern/domain';
import { Command, InvalidArgumentError } from 'commander';
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { faultsNamed, USUAL } from './faults/faults';
import { reportOf } from './report';
import { type Plan, runChaos } from './run';
import { Deployment } from './system/deployment';

const upTo = (most: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > most)
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  return Number(text);
};

async function main(): Promise<boolean> {
  const options = new Command('npm run chaos --')
    .description('Runs Postern under load and faults, on servers of its own, and checks that it kept its promises.')
    .option('--seed <number>', 'decides the order, timing and victims of the faults', upTo(1e9), randomInt(1, 1e6))
    .option('--faults <names>', 'such as kill:router,freeze,garbage (default: all but lose and fill)')
    .option('--duration <seconds>', 'how long to go on with faults (default: until each has come once)', upTo(86_400))
    .option('--rate <number>', 'events a second', upTo(10_000), 200)
    .option('--outage <seconds>', 'how long a server stays down', upTo(600), 60)
    .option('--recovery <seconds>', 'how long a service may take to be ready again', upTo(600), 30)
    .parse()
    .opts<Omit<Plan, 'faults'> & { faults?: string }>();
  const faults = options.faults ? faultsNamed(options.faults.trim().split(/[\s,]+/)) : USUAL;
  const deployment = new Deployment(mkdtempSync(join(tmpdir(), 'postern-chaos-')));
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));
  process.on('exit', () => deployment.abort());

  console.log(`Seed ${options.seed}. Logs and data are in ${deployment.home}, and stay unless the run passes.`);
  const ledger = await runChaos(deployment, { ...options, faults }, console.log);
  console.log(reportOf(ledger, deployment.replicas.flatMap(({ gaveUp }) => gaveUp).length));
  if (ledger.violations.length > 0) return false;
  rmSync(deployment.home, { recursive: true });
  return true;
}

main().then(
  (passed) => process.exit(passed ? 0 : 1),
  (error: unknown) => {
    console.error(messageOf(error));
    process.exit(2);
  },
);
