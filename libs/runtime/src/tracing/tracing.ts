import { SetupError } from '../settings';
import type { Spans } from './spans';

type Env = NodeJS.ProcessEnv;

/** `spans` is set only while traces are exported. Otherwise the OpenTelemetry SDK is not even loaded. */
export const tracing: { spans?: Spans } = {};

/** Gives the OTLP protocol by which the standard variables ask for traces, if they do. */
export function protocolOf(env: Env): string | undefined {
  const valueOf = (...names: string[]) => names.map((name) => env[name]?.trim().toLowerCase()).find(Boolean);
  const exporter = valueOf('OTEL_TRACES_EXPORTER');
  if (valueOf('OTEL_SDK_DISABLED') === 'true' || exporter === 'none') return undefined;
  if (exporter && exporter !== 'otlp') throw new SetupError('OTEL_TRACES_EXPORTER: must be otlp or none.');
  if (!exporter && !valueOf('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_EXPORTER_OTLP_ENDPOINT')) return undefined;
  return valueOf('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', 'OTEL_EXPORTER_OTLP_PROTOCOL') ?? 'http/protobuf';
}

/** Each thread calls this once. `OTEL_SERVICE_NAME` replaces the name. */
export async function startTracing(serviceName: string): Promise<void> {
  const protocol = protocolOf(process.env);
  if (protocol) tracing.spans = await (await import('./provider.js')).exportSpans(serviceName, protocol);
}
