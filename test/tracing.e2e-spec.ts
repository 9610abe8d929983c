import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { GrpcClient } from './grpc/client';
import { usePostern } from './system/postern';
import { pythonProgram } from './system/python';
import { jsonLines, Run } from './system/run';
import { until } from './system/until';

let collector: Run;
let ports;
const env: Record<string, string> = { OTEL_BSP_SCHEDULE_DELAY: '50' };
beforeAll(async () => {
  const python = pythonProgram('python', 'opentelemetry-proto', 'grpcio');
  collector = await new Run([python, join(__dirname, 'tracing/otlp_receiver.py')]).printed('}\n');
  [ports] = jsonLines(collector.stdout);
  env.OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${ports.http}`;
}, 300_000);
const postern = usePostern({ env });

const hex = (bytes) => randomBytes(bytes).toString('hex');
const newTraceparent = (flags = '01') => `00-${hex(16)}-${hex(8)}-${flags}`;
const allSpans = () => jsonLines(collector.stdout).slice(1);
const spansOfEvent = (id) => allSpans().filter(({ attributes }) => attributes['postern.event.id'] === id);

/** Waits for an event's spans, checks that they are one trace, and gives them from the first to the last. */
async function traceOf(eventId, count) {
  const spans = await until(() => spansOfEvent(eventId).length >= count && spansOfEvent(eventId));
  expect(new Set(spans.map(({ trace }) => trace)).size).toBe(1);
  const rank = ({ name, attributes }) => attributes['postern.attempt'] ?? (name === 'route' ? 0 : -1);
  return spans.sort((a, b) => rank(a) - rank(b));
}

test('one trace shows publish, routing and each attempt, across both threads and a retry', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook({ retry_schedule: [1] }, ({ headers }) =>
    headers['x-mlnd-attempt'] === '1' ? 503 : 200,
  );
  const traceparent = newTraceparent();
  const event = { event_type: 'order.paid', data: {} };
  const { body } = await tenant.call('POST', '/v1/events', event, { traceparent, tracestate: 'shop=1' });
  const spans = await traceOf(body.event_id, 4);
  const [publish, route, ...attempts] = spans;
  const [, trace, caller] = traceparent.split('-');
  expect(spans).toMatchObject([
    { name: 'publish', trace, parent: caller, service: 'postern', attributes: { 'postern.tenant.id': tenant.id } },
    { name: 'route', parent: publish.id, failed: false },
    {
      name: 'attempt',
      parent: route.id,
      failed: true,
      attributes: { 'postern.status_code': 503, 'error.type': '5xx' },
    },
    { name: 'attempt', parent: route.id, failed: false, attributes: { 'postern.webhook.id': id } },
  ]);
  expect(receiver.requests.map(({ headers }) => [headers.traceparent, headers.tracestate])).toEqual(
    attempts.map((attempt) => [`00-${trace}-${attempt.id}-01`, 'shop=1']),
  );
});

test('a trace begins where the event enters, and goes on through the backlog', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook();
  await tenant.post(`/v1/webhooks/${id}/pause`);
  const eventId = await tenant.publish();
  await tenant.delivery('status=held');
  await tenant.post(`/v1/webhooks/${id}/resume`);
  const [publish, route, attempt] = await traceOf(eventId, 3);
  expect([publish.parent, route.parent, attempt.parent]).toEqual(['', publish.id, route.id]);

  const value = JSON.stringify({ tenant_id: tenant.id, event_type: 'order.paid', data: {} });
  await postern.produce('postern.publish', [{ value }]);
  const overKafka = await traceOf((await receiver.received(2))[1].json.event_id, 2);
  expect(overKafka).toMatchObject([{ name: 'route', parent: '' }, { parent: overKafka[0].id }]);
});

test('an event that is not sampled gets no span, and keeps its traceparent', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const traceparent = newTraceparent('00');
  const unsampled = await tenant.publish({}, { traceparent });
  expect((await receiver.received())[0].headers.traceparent).toBe(traceparent);
  await traceOf(await tenant.publish(), 3);
  expect(spansOfEvent(unsampled)).toEqual([]);
});

test('with tracing off, a traceparent reaches the endpoint from HTTP, gRPC and Kafka', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const own = await tenant.webhook({ headers: { TraceParent: 'own' } });
  postern.process().env.OTEL_SDK_DISABLED = 'true';
  await postern.restart();

  const sent = Array.from({ length: 9 }, () => newTraceparent());
  const contextOf = (n) => ({ traceparent: sent[n], tracestate: `n=${n}` });
  const event = (n, more = {}) => ({ event_type: 'order.paid', data: { n }, ...more });
  const overGrpc = (n, more = {}) => ({ event_type: 'order.paid', data_json: `{"n":${n}}`, ...more });
  const record = (n, more = {}) => JSON.stringify({ tenant_id: tenant.id, ...event(n, more) });
  const grpc = (n) => new GrpcClient(postern.process(), { ...tenant.headers, ...contextOf(n) });
  await tenant.call('POST', '/v1/events', event(0), contextOf(0));
  await tenant.call('POST', '/v1/events/batch', { events: [event(1), event(2, contextOf(2))] }, contextOf(1));
  await grpc(3).ok('Publish', overGrpc(3));
  await grpc(4).ok('PublishBatch', { events: [overGrpc(4), overGrpc(5, contextOf(5))] });
  const records = [{ value: record(6), headers: contextOf(6) }, { value: record(7, contextOf(7)) }];
  await postern.produce('postern.publish', records);
  await tenant.call('POST', '/v1/events', event(8), { traceparent: 'not valid', tracestate: 'n=8' });

  const requests = (await receiver.received(9)).sort((a, b) => a.json.data.n - b.json.data.n);
  expect(requests.map(({ headers: { traceparent, tracestate } }) => ({ traceparent, tracestate }))).toEqual(
    sent.map((_, n) => (n < 8 ? contextOf(n) : {})),
  );
  expect((await own.receiver.received(9)).map(({ headers }) => headers.traceparent)).toEqual(sent.map(() => 'own'));
  expect(allSpans().filter(({ attributes }) => attributes['postern.tenant.id'] === tenant.id)).toEqual([]);
});

test('services in their own processes share one trace, and export their last spans as they stop', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  await postern.process().stop();
  const late = { OTEL_BSP_SCHEDULE_DELAY: '600000' };
  const overGrpc = {
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${ports.grpc}`,
  };
  const services = [
    await postern.add('ingest', late),
    await postern.add('router', { ...late, OTEL_SERVICE_NAME: 'renamed' }),
    await postern.add('dispatcher', { ...late, ...overGrpc }),
  ];
  await Promise.all(services.map((service) => service.start()));
  const eventId = await tenant.publish();
  await receiver.received();
  await Promise.all(services.map((service) => service.stop()));
  const spans = await traceOf(eventId, 3);
  expect(spans).toMatchObject([
    { service: 'postern-ingest', protocol: 'http/protobuf' },
    { service: 'renamed', parent: spans[0].id },
    { service: 'postern-dispatcher', parent: spans[1].id, protocol: 'grpc' },
  ]);
});
