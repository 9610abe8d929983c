import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { sampledShareOf, SamplingAllowance } from './sampling-allowance';
import { Spans } from './spans';
import { protocolOf } from './tracing';

const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:4318' };

test.each([
  [{}, undefined],
  [{ OTEL_SERVICE_NAME: 'shop', OTEL_EXPORTER_OTLP_ENDPOINT: ' ' }, undefined],
  [{ ...endpoint, OTEL_SDK_DISABLED: 'TRUE' }, undefined],
  [{ ...endpoint, OTEL_TRACES_EXPORTER: 'none' }, undefined],
  [endpoint, 'http/protobuf'],
  [{ OTEL_TRACES_EXPORTER: 'otlp', OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, 'grpc'],
  [{ ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc', OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/json' }, 'http/json'],
])('%j exports by %s', (env, protocol) => {
  expect(protocolOf(env)).toBe(protocol);
});

describe('a publisher that asks for all its 1,000 events to be sampled', () => {
  // Any ratio above 0 takes this trace id.
  const traceparent = `00-${'1'.repeat(32)}-${'2'.repeat(16)}-01`;
  beforeEach(() => jest.spyOn(performance, 'now').mockReturnValue(0));
  afterEach(() => jest.restoreAllMocks());

  test.each([
    ['parentbased_traceidratio', 119],
    ['traceidratio', 119],
    ['parentbased_always_off', 100],
    ['parentbased_always_on', 1000],
  ])('under %s gets %i, and takes none from another tenant', (OTEL_TRACES_SAMPLER, count) => {
    jest.replaceProperty(process, 'env', { OTEL_TRACES_SAMPLER, OTEL_TRACES_SAMPLER_ARG: '0.01' });
    const spans = new Spans(new BasicTracerProvider(), new SamplingAllowance(sampledShareOf(process.env)));
    const tenants = [...Array(1000).fill('eager'), 'other'];
    const events = tenants.map((tenant_id) => ({ tenant_id, trace: { traceparent } }));
    spans.publish(events);
    const routed = events.filter((event) => spans.route([event], () => false));
    expect(routed.map(({ tenant_id }) => tenant_id)).toEqual([...Array(count).fill('eager'), 'other']);
    expect(events.filter((event) => spans.attempt(event))).toEqual(routed);
  });
});

test('an exporter that Postern lacks is passed over', () => {
  expect(protocolOf({ OTEL_TRACES_EXPORTER: 'zipkin' })).toBeUndefined();
  expect(protocolOf({ OTEL_TRACES_EXPORTER: 'console, otlp' })).toBe('http/protobuf');
});
