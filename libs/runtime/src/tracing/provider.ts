import { diag, DiagLogLevel } from '@opentelemetry/api';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type IdGenerator } from '@opentelemetry/sdk-trace-base';
import { VERSION } from '@postern/process';
import { randomBytes } from 'node:crypto';
import { logger } from '../logger';
import { SetupError } from '../settings';
import { sampledShareOf, SamplingAllowance } from './sampling-allowance';
import { Spans } from './spans';

const EXPORTERS = new Map(
  Object.entries({
    'http/protobuf': () => import('@opentelemetry/exporter-trace-otlp-proto'),
    'http/json': () => import('@opentelemetry/exporter-trace-otlp-http'),
    grpc: () => import('@opentelemetry/exporter-trace-otlp-grpc'),
  }),
);

/** Every event needs its ids before the sampler can decide. Cutting them from one long text is the quickest way. */
class PooledIds implements IdGenerator {
  private digits = '';
  private used = 0;

  generateTraceId(): string {
    return this.take(32);
  }

  generateSpanId(): string {
    return this.take(16);
  }

  private take(count: number): string {
    if (this.used + count > this.digits.length) [this.digits, this.used] = [randomBytes(4096).toString('hex'), 0];
    return this.digits.slice(this.used, (this.used += count));
  }
}

/** The libraries read the other standard variables themselves: endpoint, headers, sampler, batching and limits. */
export async function exportSpans(serviceName: string, protocol: string): Promise<Spans> {
  const load = EXPORTERS.get(protocol);
  if (!load) throw new SetupError(`OTEL_EXPORTER_OTLP_PROTOCOL: must be one of ${[...EXPORTERS.keys()].join(', ')}.`);
  const warn = (message: string) => logger.warn(`OpenTelemetry: ${message}`);
  diag.setLogger({ error: warn, warn, info: warn, debug: warn, verbose: warn }, DiagLogLevel.WARN);
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': serviceName, 'service.version': VERSION }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: new PooledIds(),
    spanProcessors: [new BatchSpanProcessor(new (await load()).OTLPTraceExporter())],
  });
  return new Spans(provider, new SamplingAllowance(sampledShareOf(process.env)));
}
