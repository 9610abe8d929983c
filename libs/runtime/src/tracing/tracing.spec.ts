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

test('an exporter that Postern lacks is passed over', () => {
  expect(protocolOf({ OTEL_TRACES_EXPORTER: 'zipkin' })).toBeUndefined();
  expect(protocolOf({ OTEL_TRACES_EXPORTER: 'console, otlp' })).toBe('http/protobuf');
});
