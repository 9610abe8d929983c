import { SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { type ServiceProcess, type ServiceName, SERVICES } from '../../harness/service-process';
import { SERVERS } from '../../harness/servers';
import { expectRecovery, type Fault, launch, noteCrash, type FaultContext } from './context';

/** Outlasts the consumer session, so that the group goes on without the process. */
const FREEZE_MS = 14 * SECOND;

const victim = (context: FaultContext, service: ServiceName) =>
  context.deployment.of(service)[Math.floor(context.draw() * 2)] as ServiceProcess;

/** Ingest reads nothing again, so it repeats only a write that it retries because Kafka's answer was lost. */
const noteCrashOf = (context: FaultContext, service: ServiceName) =>
  noteCrash(context, service === 'ingest' ? [] : [service], Date.now(), 1);

export const restart =
  (service: ServiceName, signal: 'SIGKILL' | 'SIGTERM'): Fault =>
  async (context) => {
    const replica = victim(context, service);
    await replica.stop(signal);
    if (signal === 'SIGKILL') noteCrashOf(context, service);
    await launch(context, [replica]);
  };

export const freeze =
  (service: ServiceName): Fault =>
  async (context) => {
    const replica = victim(context, service);
    replica.signal('SIGSTOP');
    noteCrashOf(context, service);
    await sleep(FREEZE_MS);
    replica.signal('SIGCONT');
  };

/** From one replica to three and back. */
export const scale =
  (services: readonly ServiceName[]): Fault =>
  async (context) => {
    const extra = services.flatMap((service) => context.deployment.of(service).slice(1));
    const shrink = async () => {
      await Promise.all(extra.map((replica) => replica.stop('SIGTERM')));
      await sleep(2 * SECOND);
    };
    await shrink();
    await launch(context, extra);
    await expectRecovery(context, extra);
    await sleep(2 * SECOND);
    await shrink();
    await launch(
      context,
      context.deployment.usualReplicas.filter((replica) => extra.includes(replica)),
    );
  };

export const stopAll: Fault = async (context) => {
  const { usualReplicas } = context.deployment;
  await Promise.all(usualReplicas.map((replica) => replica.stop('SIGTERM')));
  await launch(context, usualReplicas);
};

/** The servers die too, and the services start before they do. */
export const killAll: Fault = async (context) => {
  const { usualReplicas, servers } = context.deployment;
  const from = Date.now();
  const ended = Promise.all(usualReplicas.map((replica) => replica.stop('SIGKILL')));
  const revivals = SERVERS.map((id) => servers.kill(id));
  noteCrash(context, SERVICES, from);
  await ended;
  await launch(context, usualReplicas);
  for (const replica of usualReplicas) {
    const status = await replica.probe('/readyz');
    if (status !== 503) context.ledger.violate('recovery', `${replica.name} answered ${status} with no server up`);
  }
  await Promise.all(revivals.map((revive) => revive()));
};
