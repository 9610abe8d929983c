import { logger } from '../logger';
import type { Spans } from './spans';

type Env = NodeJS.ProcessEnv;

/** `spans` is set only while traces are exported. Otherwise the OpenTelemetry SDK is not even loaded. */
export const tracing: { spans?: Spans } = {};

/** Gives the OTLP protocol by which the standard variables ask for traces, if they do. */
export function protocolOf(env: Env): string | undefined {
  const valueOf = (...names: string[]) => names.map((name) => env[name]?.trim().toLowerCase()).find(Boolean);
  const exporter = valueOf('OTEL_TRACES_EXPORTER');
  if (valueOf('OTEL_SDK_DISABLED') === 'true' || exporter === 'none') return undefined;
  // The variable may be meant for another program on the machine, so it does not stop the start.
  if (exporter && !exporter.split(/\s*,\s*/).includes('otlp')) {
    logger.warn('OTEL_TRACES_EXPORTER: does not name otlp, which is the only exporter here. No traces are sent.');
    return undefined;
  }
  if (!exporter && !valueOf('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_EXPORTER_OTLP_ENDPOINT')) return undefined;
  return valueOf('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', 'OTEL_EXPORTER_OTLP_PROTOCOL') ?? 'http/protobuf';
}

/** Each thread calls this once. `OTEL_SERVICE_NAME` replaces the name. */
export async function startTracing(serviceName: string): Promise<void> {
  const protocol = protocolOf(process.env);
  if (protocol) tracing.spans = await (await import('./provider.js')).exportSpans(serviceName, protocol);
}
