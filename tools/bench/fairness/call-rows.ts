import { SECOND } from '@postern/domain';
import { once, setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { EMAILS } from '../../harness/client';
import { publishBatchMethod } from '../senders';
import { range } from '../tenants';
import { repeatFor, type Row, type Scene } from './scene';
import type { Searches } from './searcher';
import type { Tenant } from './tenant';
import type { Uploads } from './uploader';

const MIB = 1024 * 1024;

/** Sending this many would take minutes, so the tenant's one email is copied. */
const COPY_EMAIL = `
  INSERT INTO emails
  SELECT copy.* FROM emails, generate_series(2, $2) AS n, jsonb_populate_record(emails, jsonb_build_object(
    'id', tenant_id || n, 'nonce', n, 'received_at', received_at - n * interval '10 seconds'
  )) AS copy WHERE emails.tenant_id = $1`;

/** It is within every limit, and slow to compile. */
const costlyFilter = (seq: number) => `data.text.matches("(?i)${'[\\\\x{10a}-\\\\x{ffff}]'.repeat(19)}${seq}")`;

const aWhileMs = ({ scaled }: Scene) => Math.max(scaled(8), 4) * SECOND;
const forAWhile = (scene: Scene, callers: number, work: () => Promise<unknown>) =>
  repeatFor(aWhileMs(scene), callers, work);

const listAndWrite = (quiet: Tenant) =>
  Promise.all([quiet.timed('GET', EMAILS), quiet.timed('PATCH', quiet.webhookPath, { name: String(Date.now()) })]);

const inThread = (file: string, workerData: Searches | Uploads) =>
  once(new Worker(join(__dirname, file), { workerData }), 'exit');

/** No index serves two letters, so each search reads all of the tenant's emails. */
const SEARCH = `${EMAILS}?q=zq`;
const SEARCHERS = 100;

const search = (scene: Scene) =>
  Promise.all(scene.others.map(({ client }) => forAWhile(scene, SEARCHERS, () => client.get(SEARCH))));

function searchInThread(scene: Scene): Promise<unknown> {
  const headers = scene.others.map(({ client }) => client.headers);
  const url = scene.rig.urlOf('GET', SEARCH);
  return inThread('searcher.js', { url, headers, callers: SEARCHERS, ms: aWhileMs(scene) });
}

const searches = (name: string, others: number, emails: number, act: Row['act'] = search): Row => ({
  name,
  others,
  quietly: listAndWrite,
  async prepare({ rig, others: tenants, scaled }) {
    for (const tenant of tenants) {
      await tenant.takeMail();
      await tenant.sendMail();
      await tenant.drained();
      await rig.sql(COPY_EMAIL, [tenant.id, scaled(emails)]);
    }
  },
  act,
});

type Request = Pick<Uploads, 'via' | 'url' | 'body'>;

/** Only the last event is faulty. */
const faultyBatchOf = (event: object) => ({
  events: [...range(999).map(() => ({ event_type: 'bench.none', ...event })), {}],
});

function httpBatch({ rig }: Scene, data: object): Request {
  const body = Buffer.from(JSON.stringify(faultyBatchOf({ data })));
  return { via: 'HTTP', url: rig.urlOf('POST', '/v1/events/batch'), body };
}

function grpcBatch({ rig }: Scene, data: object): Request {
  const { path, requestSerialize } = publishBatchMethod();
  const message = requestSerialize(faultyBatchOf({ data_json: JSON.stringify(data) }));
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(message.length, 1);
  const url = `http://127.0.0.1:${String(rig.process('ingest').env.POSTERN_GRPC_PORT)}${path}`;
  return { via: 'gRPC', url, body: Buffer.concat([prefix, message]) };
}

const refusedBatches = (name: string, requestOf: typeof httpBatch, data: object): Row => ({
  name,
  act(scene) {
    const { headers } = scene.busy.client;
    return inThread('uploader.js', { ...requestOf(scene, data), headers, callers: 64, ms: aWhileMs(scene) });
  },
});

const MANY_VALUES = { lines: range(20).map((line) => ({ line })) };
const LONG_TEXT = { text: 'x'.repeat((15 * MIB) / 1100) };

export const CALL_ROWS: Row[] = [
  searches('100 searches of emails at once', 1, 30_000),
  searches('Eight tenants run 100 searches each', 8, 5000),
  searches('The same searches come from a thread that does not time the quiet tenant', 8, 5000, searchInThread),
  {
    name: 'Filters that are slow to compile are saved from 16 connections',
    prepare: ({ busy }) => busy.addWebhooks(1),
    act(scene) {
      let seq = 0;
      const { client, webhookPath } = scene.busy;
      return forAWhile(scene, 16, () => client.ok('PATCH', webhookPath, { filter: costlyFilter(seq++) }));
    },
  },
  refusedBatches('Faulty batches of 1,000 events come on 64 connections', httpBatch, MANY_VALUES),
  refusedBatches('The same faulty batches come over gRPC', grpcBatch, MANY_VALUES),
  refusedBatches('Faulty uploads of 15 MB come on 64 connections', httpBatch, LONG_TEXT),
  refusedBatches('The same faulty uploads come over gRPC', grpcBatch, LONG_TEXT),
  {
    name: '100 live tails follow 20,000 events',
    prepare: ({ busy }) => busy.addWebhooks(1),
    async act({ rig, busy, scaled }) {
      const stop = new AbortController();
      setMaxListeners(0, stop.signal);
      for (const { body } of await Promise.all(range(100).map(() => busy.client.fetch('GET', '/v1/deliveries/stream'))))
        body?.pipeTo(new WritableStream(), { signal: stop.signal }).catch(() => undefined);
      await busy.send(scaled(20_000));
      await busy.drained();
      await rig.projected();
      stop.abort();
    },
  },
];
