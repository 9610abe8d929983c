import type { Load } from './drive';
import { EVENT_TYPE, eventData, mailMessage } from './inputs';
import { ownBatches, sendgridBatches } from './provider-batches';
import type { Rig } from './rig';
import { inTurn, overGrpc, overHttp, overKafka, overSmtp, type Target } from './senders';
import { BODY, createMailTenant, createTenants, range, type Tenants } from './tenants';
import { onePercentSample } from './tracing';

export interface Workload {
  name: string;
  /** The workload whose rate this one's is a share of. Of several, the slowest counts. */
  shareOf?: string | string[];
  /** It measures another program, so it runs once however many commits are compared. */
  isBaseline?: boolean;
  /** An earlier commit may lack what it measures, so it runs on this one alone. */
  isNew?: boolean;
  /** It runs on a new Postern with these settings. */
  settings?: () => Promise<Record<string, string>>;
  prepare(rig: Rig): Promise<Load>;
}

export const [KB, BATCH] = [1024, 100];

/** One event a request, which any engine can be given. */
export function singly(targets: Target[], inputs: number, bytes = KB): Load {
  const data = eventData(bytes);
  return {
    open: overHttp(targets, ({ body }, seq) => body.replace('$DATA', () => data(seq))),
    connections: 256,
    inputs,
  };
}

function events(
  name: string,
  shareOf: string | undefined,
  tenants: Tenants,
  inputs: number,
  more: Partial<Load> = {},
  bytes = KB,
): Workload {
  return {
    name,
    shareOf,
    prepare: async (rig) => ({ ...singly(await createTenants(rig, tenants), inputs, bytes), ...more }),
  };
}

const dataOf = eventData(KB);
const dataFrom = (seq: number) => range(BATCH).map((index) => dataOf(seq + index));

export function httpBatches(tenants: Target[], typeOf: (place: number) => string = () => EVENT_TYPE): Load['open'] {
  const targets = tenants.map((tenant) => ({ ...tenant, url: `${tenant.url}/batch` }));
  const event = (data: string, place: number) => `{"event_type":"${typeOf(place)}","data":${data}}`;
  return overHttp(targets, (_, seq) => `{"events":[${dataFrom(seq).map(event).join()}]}`, BATCH);
}

function batches(name: string, open: (rig: Rig, tenants: (Target & { id: string })[]) => Load['open']): Workload {
  return {
    name,
    shareOf: RELAY,
    prepare: async (rig) => ({
      open: open(rig, await createTenants(rig)),
      connections: 8,
      inputs: 100_000,
      batch: BATCH,
    }),
  };
}

/** Postern and the plain script, each with the same messages. */
function mail(size: string, bytes: number, inputs: number, connections: number): Workload[] {
  const load = (port: number, domain: string) => ({
    open: overSmtp(port, `a@${domain}`, mailMessage(bytes)),
    connections,
    inputs,
  });
  const shareOf = `${size} mail, plain script`;
  async function prepare(rig: Rig): Promise<Load> {
    return load(Number(rig.env.POSTERN_SMTP_PORT), `${await createMailTenant(rig)}.test`);
  }
  return [
    {
      name: shareOf,
      isBaseline: true,
      prepare: async (rig) => load(await rig.baseline('plain-script', rig.origins.http), 'example.test'),
    },
    { name: `${size} mail`, shareOf, prepare },
  ];
}

export const RELAY = 'Bare relay';
export const PRODUCTION = '1 KB events with idempotency keys and answer bodies';
const EVENTS = '1 KB events, 100 endpoints';
const [STEADY, BATCHES, ORDERED] = ['500 a second', 'Batches of 100, HTTP', 'One ordering key'];
const OWN_BATCHES = 'Batches of 1,000, HTTP with keys';
/** The rows of `--quick`. */
export const MAIN_ROWS = [PRODUCTION, EVENTS, STEADY, BATCHES, ORDERED];

/** The first row, with an expression on every webhook. */
function withExpression(name: string, options: object): Workload {
  return { ...events(name, PRODUCTION, { keyed: true, behaviour: () => 'with-body', options }, 100_000), isNew: true };
}

/** The first row on a Postern of its own, so that the two rows of tracing differ in nothing else. */
function withSettings(name: string, shareOf: string | undefined, settings: Workload['settings']): Workload {
  return { ...events(name, shareOf, { keyed: true, behaviour: () => 'with-body' }, 100_000), isNew: true, settings };
}

export const WORKLOADS: Workload[] = [
  events(PRODUCTION, undefined, { keyed: true, behaviour: () => 'with-body' }, 100_000),
  {
    name: RELAY,
    isBaseline: true,
    prepare: async (rig) =>
      singly(
        [{ url: `http://127.0.0.1:${await rig.baseline('relay', rig.origins.http)}/hook`, headers: {}, body: '$DATA' }],
        100_000,
      ),
  },
  events(EVENTS, RELAY, {}, 100_000),
  // Before the heaviest loads, whose checkpoints and vacuums would be what these measure.
  events(STEADY, undefined, {}, 3000, { rate: 500 }),
  events(
    '500 a second, 10 endpoints hang',
    undefined,
    { behaviour: (tenant) => (tenant < 10 ? 'hanging' : 'hook') },
    3000,
    {
      rate: 500,
      counts: (seq) => seq % 100 >= 10,
    },
  ),
  batches(BATCHES, (_, tenants) => httpBatches(tenants)),
  batches('Batches of 100, gRPC', (rig, tenants) =>
    overGrpc(Number(rig.env.POSTERN_GRPC_PORT), (seq) => ({
      authorization: inTurn(tenants, seq / BATCH).headers.authorization ?? '',
      request: { events: dataFrom(seq).map((data_json) => ({ event_type: EVENT_TYPE, data_json })) },
    })),
  ),
  batches('Batches of 100, Kafka', (rig, tenants) =>
    overKafka(rig.env, (seq) =>
      dataFrom(seq).map(
        (data) => `{"tenant_id":"${inTurn(tenants, seq / BATCH).id}","event_type":"${EVENT_TYPE}","data":${data}}`,
      ),
    ),
  ),
  { name: OWN_BATCHES, prepare: ownBatches },
  { name: 'Batches of 1,000, SendGrid', shareOf: OWN_BATCHES, isNew: true, prepare: sendgridBatches },
  events(ORDERED, undefined, { count: 1, ordered: true }, 4000, { connections: 32 }),
  // Every event passes, so that as many are delivered as in the first row.
  withExpression('A filter on every webhook', {
    filter: 'data.order.buyer.name != "" && data.order.lines[0].quantity > 0',
  }),
  withExpression('A transform on every webhook', {
    transform:
      '{"id": event_id, "type": event_type, "seq": data.seq, "buyer": data.order.buyer.name, "lines": data.order.lines}',
  }),
  withSettings('Tracing off', undefined, () => Promise.resolve({})),
  withSettings('Tracing at a 1% sample', 'Tracing off', onePercentSample),
  events('One endpoint', EVENTS, { count: 1 }, 40_000),
  {
    name: '10,000 endpoints',
    shareOf: EVENTS,
    async prepare(rig) {
      const tenants = await createTenants(rig, { webhooksEach: 100 });
      return singly(
        range(100).flatMap((n) =>
          tenants.map((tenant) => ({ ...tenant, body: BODY.replace(EVENT_TYPE, `bench.${n}`) })),
        ),
        40_000,
      );
    },
  },
  events('One event to 100 endpoints', EVENTS, { count: 1, webhooksEach: 100 }, 500, { fanOut: 100, connections: 8 }),
  events('10% of first attempts fail', EVENTS, { count: 101, behaviour: () => 'flaky' }, 40_000),
  events('Endpoints answer in 200 ms', EVENTS, { behaviour: () => 'slow' }, 40_000),
  events('HTTPS endpoints', EVENTS, { secure: true }, 40_000),
  events('100 KB events', undefined, {}, 1200, { connections: 32 }, 100 * KB),
  events('1 MB events', undefined, {}, 120, { connections: 8 }, 960 * KB),
  ...mail('4 KB', 4 * KB, 1500, 32),
  ...mail('50 KB', 50 * KB, 1500, 32),
  ...mail('10 MB', 10_000 * KB, 12, 4),
];
