import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventData } from '../inputs';
import type { Rig } from '../rig';
import { createTenants } from '../tenants';
import { KB, PRODUCTION, singly, type Workload } from '../workloads';
import { kafka, rabbitmq, sqs } from './brokers';
import { polling } from './polling';
import type { Queue } from './queue';

/** Each row gets a new server, which ends with it. */
async function open(queue: Queue, rig: Rig) {
  const folder = mkdtempSync(join(tmpdir(), 'postern-queue-'));
  const cleanups: (() => unknown)[] = [() => rmSync(folder, { recursive: true })];
  const end = async () => {
    for (const cleanup of cleanups.splice(0)) await cleanup();
  };
  rig.cleanups.push(end);
  const opened = await queue.open({
    rig,
    folder,
    freePort: async () => Number(await rig.freePort()),
    receive: (body) => rig.receiver.onArrival(Number(/seq~(\d+)~/.exec(body)?.[1]), body),
    onEnd: (cleanup) => cleanups.unshift(cleanup),
  });
  return { ...opened, end };
}

/** The first row's load, sent straight to the server and then through Postern. */
function rowsOf(queue: Queue): Workload[] {
  const [name, bareName] = [`Queues: ${queue.name}`, `Queues: ${queue.name}, bare client`];
  async function prepareBare(rig: Rig) {
    const { bareClient, end } = await open(queue, rig);
    const [send, data] = [await bareClient(), eventData(KB)];
    const sender = { send: (seq: number) => send(data(seq)).then(...outcomes), close: () => undefined };
    return { open: () => sender, connections: 256, inputs: queue.inputs, end };
  }
  async function prepare(rig: Rig) {
    const { destination, attach: onWebhook, end } = await open(queue, rig);
    const tenants = await createTenants(rig, { keyed: true, options: { url: undefined, destination }, onWebhook });
    return { ...singly(tenants, queue.inputs), end };
  }
  return [
    { name: bareName, isBaseline: true, prepare: prepareBare },
    { name, shareOf: [PRODUCTION, bareName], isNew: true, prepare },
  ];
}

const outcomes = [() => true, () => false] as const;

export const QUEUE_ROWS = [kafka, rabbitmq, sqs, polling].flatMap(rowsOf);
