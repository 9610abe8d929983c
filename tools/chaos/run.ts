import { fraction, messageOf, MINUTE, SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { disagreements, type Shown } from './checks/projection';
import { checkReceipts } from './checks/receipts';
import { checkRepeats } from './checks/repeats';
import { shuffled } from './faults/dealing';
import { FAULTS } from './faults/faults';
import { expectRecovery, type FaultContext } from './faults/context';
import { CHECKS, isOwed, Ledger } from './ledger';
import { type Behaviour, CHANGING, FLOOD } from './load/behaviours';
import { Changes } from './load/changes';
import { Endpoints } from './load/endpoints';
import { Traffic } from './load/traffic';
import { soak } from './soak';
import type { Deployment } from './system/deployment';
import { eventually } from '../harness/until';

export interface Plan {
  seed: number;
  /** The seed shuffles them. */
  faults: string[];
  /** Seconds in which faults begin. Without it, each comes once. */
  duration?: number;
  /** Seconds of traffic with no fault, in place of the faults. */
  soak?: number;
  /** Traffic goes on after the faults until this many are acknowledged. */
  messages?: number;
  /** Events a second. */
  rate: number;
  /** Seconds for which a server is down. */
  outage: number;
  /** Seconds in which a service must be ready again. */
  recovery: number;
}

/** Runs the plan on a deployment that is not started yet, and stops it again. */
export async function runChaos(deployment: Deployment, plan: Plan, say: (line: string) => void): Promise<Ledger> {
  const ledger = new Ledger();
  const endpoints = new Endpoints(ledger, plan.seed);
  const traffic = new Traffic(deployment, ledger, plan.seed);
  let draws = 0;
  const draw = () => fraction(String(plan.seed), draws++);
  try {
    await deployment.start(plan.faults);
    await traffic.configure(endpoints);
    const { id: tenantId } = await deployment.operator().post('/v1/tenants', { name: 'Changing' });
    const changes = new Changes(deployment, ledger, tenantId, await endpoints.listen(CHANGING));
    const context = {
      deployment,
      ledger,
      changes,
      draw,
      outageMs: plan.outage * SECOND,
      recoveryMs: plan.recovery * SECOND,
    };
    traffic.start(plan.rate);
    await (plan.soak ? soak(context, plan.soak, say) : runFaults(context, traffic, plan, say));
    await sendUntilAcknowledged(context, plan.messages ?? 0);
    await traffic.stop();
    await checkOutcome(context, endpoints, traffic.flooding.id);
    return ledger;
  } finally {
    await traffic.stop();
    await deployment.stop();
    endpoints.close();
  }
}

async function runFaults(
  context: FaultContext,
  traffic: Traffic,
  { faults, duration }: Plan,
  say: (line: string) => void,
): Promise<void> {
  // The first writes make every connection and load the broker's code, so their commits come late.
  const delivered = () =>
    context.deployment.operator().get<{ data: unknown[] }>('/v1/deliveries?status=delivered&limit=1');
  if (!(await eventually(async () => (await delivered()).data.length > 0, 2 * MINUTE)))
    throw new Error('Nothing was delivered before the first fault');
  await sleep(2 * SECOND);
  // However short the run is, a fault meets a flood.
  traffic.startBurst();
  const deadline = Date.now() + (duration ?? Infinity) * SECOND;
  do {
    for (const name of shuffled(faults, context.draw)) {
      if (Date.now() > deadline) return;
      await sleep(SECOND + context.draw() * SECOND);
      const from = new Date();
      await FAULTS.get(name)?.(context).catch((error: unknown) =>
        context.ledger.violate('recovery', `${name}: ${messageOf(error)}`),
      );
      const over = Date.now();
      await expectRecovery(context, context.deployment.usualReplicas);
      context.ledger.faults.push({ name, from: from.getTime(), to: Date.now() });
      say(
        `${from.toISOString()} ${name}: over in ${over - from.getTime()} ms, all ready ${Date.now() - over} ms later`,
      );
    }
  } while (duration !== undefined && Date.now() < deadline && (await sleep(SECOND)));
}

/** Traffic must be accepted again after the last fault, however many messages were asked for. */
async function sendUntilAcknowledged({ ledger, recoveryMs }: FaultContext, messages: number): Promise<void> {
  const acknowledged = () => ledger.messages.reduce((count, { id }) => count + Number(id !== undefined), 0);
  do {
    const before = acknowledged();
    if (await eventually(() => acknowledged() > before, recoveryMs)) continue;
    ledger.violate('recovery', `Nothing was acknowledged for ${recoveryMs / SECOND} s after the last fault`);
    return;
  } while (acknowledged() < messages);
}

async function checkOutcome(
  { deployment, ledger, changes, recoveryMs }: FaultContext,
  endpoints: Endpoints,
  floodingTenantId: string,
): Promise<void> {
  // Waits for as long as deliveries still finish, since a backlog takes its time.
  const unfinished = () => ledger.messages.filter(isOwed).length + endpoints.downloading;
  for (let left = unfinished(); left > 0; left = unfinished()) {
    if (!(await eventually(() => unfinished() < left, 2 * recoveryMs))) break;
  }
  if (endpoints.downloading > 0) ledger.violate('attempts', `${endpoints.downloading} downloads never worked`);

  const listOf = (tenantId: string) => deployment.operator(tenantId).list<Shown>('/v1/deliveries');
  const listAll = async () => (await Promise.all(['default', changes.tenantId, floodingTenantId].map(listOf))).flat();
  let found = ['The deliveries could not be listed'];
  const agrees = async () => (found = disagreements(ledger, await listAll())).length === 0;
  await eventually(agrees, 2 * recoveryMs);
  for (const detail of found) ledger.violate('projection', detail);

  checkReceipts(ledger);
  checkRepeats(ledger, deployment.warnings);
  await saveFailedDeliveries(
    deployment,
    ledger,
    new Map([
      [CHANGING, changes.tenantId],
      [FLOOD, floodingTenantId],
    ]),
  );
}

/** Postern's own account of the first deliveries at fault, which can no longer be asked for once it has stopped. */
async function saveFailedDeliveries(
  deployment: Deployment,
  { violations, messages }: Ledger,
  tenantIds: Map<Behaviour, string>,
): Promise<void> {
  const firsts = Object.keys(CHECKS).flatMap((name) => violations.filter(({ check }) => check === name).slice(0, 20));
  for (const eventId of firsts.flatMap(({ detail }) => /evt_\w+/.exec(detail) ?? [])) {
    const message = messages.find(({ id }) => id === eventId);
    const operator = deployment.operator(message && tenantIds.get(message.behaviour));
    const ask = async () => {
      const { data } = await operator.get<{ data: { id: string }[] }>(`/v1/deliveries?event_id=${eventId}`);
      return Promise.all(data.map(({ id }) => operator.get(`/v1/deliveries/${id}`)));
    };
    const deliveries = await ask().catch(messageOf);
    appendFileSync(join(deployment.home, 'deliveries.jsonl'), `${JSON.stringify({ eventId, deliveries })}\n`);
  }
}
