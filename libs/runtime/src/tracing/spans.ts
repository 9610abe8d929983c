import {
  type Context,
  createTraceState,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace as contexts,
  TraceFlags,
  type Tracer,
} from '@opentelemetry/api';
import type { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { type Delivery, type Event, messageOf, SECOND, type SendResult, type Trace } from '@postern/domain';
import { VERSION } from '@postern/process';
import { logger } from '../logger';
import { withTimeout } from '../waiting';
import type { SamplingAllowance } from './sampling-allowance';

/** How long a process that stops waits for the collector to take its last spans. */
const FLUSH_MS = 3 * SECOND;
const PUBLISH = { kind: SpanKind.PRODUCER };
const ROUTE = { kind: SpanKind.CONSUMER };

export interface AttemptSpan {
  /** The delivery, with the context that its request carries. */
  delivery: Delivery;
  end(result: SendResult): void;
}

const flagsOf = ({ traceparent }: Trace) => parseInt(traceparent.slice(53), 16);
const isSampled = (trace?: Trace) => trace !== undefined && (flagsOf(trace) & TraceFlags.SAMPLED) !== 0;

function contextOf(trace?: Trace): Context {
  if (!trace) return ROOT_CONTEXT;
  return contexts.setSpanContext(ROOT_CONTEXT, {
    traceId: trace.traceparent.slice(3, 35),
    spanId: trace.traceparent.slice(36, 52),
    traceFlags: flagsOf(trace),
    traceState: createTraceState(trace.tracestate),
    isRemote: true,
  });
}

function traceUnder(span: Span, parent?: Trace, flags = '01'): Trace {
  const { traceId, spanId } = span.spanContext();
  return { ...parent, traceparent: `00-${traceId}-${spanId}-${flags}` };
}

function end(span: Span, error?: string): void {
  if (error !== undefined) span.setStatus({ code: SpanStatusCode.ERROR, message: error });
  span.end();
}

/**
 * Makes the spans of an event's way. The context travels in the event and its deliveries, through Kafka and the backlog.
 * The sampler is asked where an event enters. One that it leaves out keeps the context that it came with, if any.
 */
export class Spans {
  private readonly tracer: Tracer;

  constructor(
    private readonly provider: BasicTracerProvider,
    private readonly allowance: SamplingAllowance,
  ) {
    this.tracer = provider.getTracer('postern', VERSION);
  }

  /** Starts a span for each sampled event. Gives what ends them once `written` has settled. */
  publish(events: Event[]): ((written: Promise<unknown>) => void) | undefined {
    return this.startEach('publish', PUBLISH, events, () => true);
  }

  /** The same for the router. `entersHere` picks the events that have not passed through ingest. */
  route(events: Event[], entersHere: (event: Event) => boolean): ((written: Promise<unknown>) => void) | undefined {
    const traced = events.filter((event) => isSampled(event.trace) || entersHere(event));
    return this.startEach('route', ROUTE, traced, entersHere);
  }

  /** A span that is never ended, because nothing was sent, is not exported. */
  attempt(delivery: Delivery): AttemptSpan | undefined {
    if (!isSampled(delivery.trace)) return undefined;
    const span = this.tracer.startSpan('attempt', { kind: SpanKind.CLIENT }, contextOf(delivery.trace));
    if (!span.isRecording()) return undefined;
    span.setAttributes({
      'postern.tenant.id': delivery.tenant_id,
      'postern.event.id': delivery.event_id,
      'postern.event.type': delivery.event_type,
      'postern.webhook.id': delivery.webhook_id,
      'postern.delivery.id': delivery.id,
      'postern.attempt': delivery.attempt,
    });
    return {
      delivery: { ...delivery, trace: traceUnder(span, delivery.trace) },
      end({ category, code, error }) {
        span.setAttributes({ 'postern.status_code': code, 'error.type': error && category });
        end(span, error);
      },
    };
  }

  /** Exports the spans that have ended. */
  async stop(): Promise<void> {
    await withTimeout(FLUSH_MS, 'The OTLP endpoint', this.provider.shutdown()).catch((error: unknown) =>
      logger.warn(`OpenTelemetry: the last spans are lost: ${messageOf(error)}`),
    );
  }

  private startEach(name: string, options: { kind: SpanKind }, events: Event[], entersHere: (event: Event) => boolean) {
    const spans: Span[] = [];
    for (const event of events) {
      const span = this.tracer.startSpan(name, options, contextOf(event.trace));
      const isRefused = event.trace && entersHere(event) && !this.allowance.admits(event.tenant_id, span.isRecording());
      if (!span.isRecording()) continue;
      if (isRefused) {
        // The span is never ended, and the later steps go by the flag.
        event.trace = traceUnder(span, event.trace, '00');
        continue;
      }
      span.setAttributes({
        'postern.tenant.id': event.tenant_id,
        'postern.event.id': event.id,
        'postern.event.type': event.type,
      });
      event.trace = traceUnder(span, event.trace);
      spans.push(span);
    }
    if (spans.length === 0) return undefined;
    const endAll = (error?: string) => spans.forEach((span) => end(span, error));
    return (written: Promise<unknown>) =>
      void written.then(
        () => endAll(),
        (error: unknown) => endAll(messageOf(error)),
      );
  }
}
