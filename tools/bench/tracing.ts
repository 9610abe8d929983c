import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Settings that sample 1% of the events. Their spans go to a server that accepts them unread. */
export async function onePercentSample(): Promise<Record<string, string>> {
  const collector = createServer((request, response) => request.resume().on('end', () => response.end())).unref();
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  return {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
    OTEL_TRACES_SAMPLER: 'parentbased_traceidratio',
    OTEL_TRACES_SAMPLER_ARG: '0.01',
  };
}
