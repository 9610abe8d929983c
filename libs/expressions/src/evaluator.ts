import { celType } from '@bufbuild/cel';
import { type Deliverable, messageOf, Unavailable, type Webhook } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { Allowances } from './allowances';
import { isCompiled, MissingField, programOf } from './compile';
import { ExpressionError } from './expression-error';
import { toJson } from './to-json';
import { Meter } from './meter';
import { EventVariables, type ExpressionKind } from './variables';

/** Work that is never counted, since it costs about as much as routing one delivery, or as sending one. */
const FREE_STEPS = { routing: 40, sending: 200 };
/**
 * The dispatcher sets memory aside for a request by the size of its event. So a tenant's bodies may outgrow twice that by
 * only about 1 MB a second, which bounds what can pile up until their requests time out.
 */
const GROWTH = { freeBytes: 8 * 1024, bytesPerStep: 10 };

/** The webhooks that get a delivery of an event. The event names those whose filter is undecided. */
export interface Selection {
  event: Deliverable;
  webhookIds: string[];
}

export interface Shaped {
  matches: boolean;
  /** The transform's value as JSON, if there is one and the filter matches. */
  body?: string;
}

type Expressions = Partial<Pick<Webhook, ExpressionKind>>;
type Subscriber = Partial<Pick<Webhook, 'filter' | 'mail_content'>>;

/** Evaluates tenants' expressions, and keeps each tenant to its share of this thread. */
export class Evaluator {
  /** The end of each waiting tenant's line. */
  private readonly lines = new Map<string, Promise<unknown>>();

  constructor(private readonly allowances = new Allowances()) {}

  /**
   * Says which of the subscribed webhooks take the event. It never waits, since other tenants' events are behind this
   * one: a tenant that has used up its share has only its cheap filters decided here.
   */
  select(event: Deliverable, subscribers: string[], webhooks: { get(id: string): Subscriber | undefined }): Selection {
    if (!subscribers.some((id) => webhooks.get(id)?.filter)) return { event, webhookIds: subscribers };
    const variables = new EventVariables(event.type, event.id, event.occurred_at, event.body);
    const undecided = new Set<string>();
    const webhookIds = subscribers.filter((id) => {
      const { filter, mail_content } = webhooks.get(id) ?? {};
      if (!filter) return true;
      // Only the dispatcher reads an email's full content. Here its fields would be missing, which means no delivery.
      const isPartial = event.email_id && mail_content === 'full';
      const verdict = isPartial ? undefined : this.tryFilter(event.tenant_id, filter, variables);
      if (verdict === undefined) undecided.add(id);
      return verdict !== false;
    });
    return { event: undecided.size > 0 ? { ...event, undecided } : event, webhookIds };
  }

  /** Applies a filter and a transform, once it is the tenant's turn. Rejects with an ExpressionError if one fails. */
  async shape(
    tenantId: string,
    expressions: Expressions,
    variables: EventVariables,
    signal?: AbortSignal,
  ): Promise<Shaped> {
    const line = this.lines.get(tenantId);
    if (!line && this.allowances.waitMs(tenantId) === 0) return this.shapeNow(tenantId, expressions, variables);
    const shaped = (async () => {
      await line;
      const waitMs = this.allowances.waitMs(tenantId);
      if (waitMs > 0) await sleep(waitMs, signal);
      if (signal?.aborted) throw new Unavailable('Evaluating expressions', 'this work is being stopped');
      return this.shapeNow(tenantId, expressions, variables);
    })();
    const leave = () => this.lines.get(tenantId) === end && this.lines.delete(tenantId);
    const end: Promise<unknown> = shaped.then(leave, leave);
    this.lines.set(tenantId, end);
    return shaped;
  }

  private tryFilter(tenantId: string, filter: string, variables: EventVariables): boolean | undefined {
    const mustWait = this.allowances.waitMs(tenantId) > 0;
    if (mustWait && !isCompiled('filter', filter)) return undefined;
    const meter = new Meter(mustWait ? FREE_STEPS.routing : undefined);
    try {
      return passes(filter, variables, meter);
    } catch {
      return undefined;
    } finally {
      this.allowances.spend(tenantId, meter.total - FREE_STEPS.routing);
    }
  }

  private shapeNow(tenantId: string, { filter, transform }: Expressions, variables: EventVariables): Shaped {
    const [filtering, transforming] = [new Meter(), new Meter()];
    let kind: ExpressionKind = 'transform';
    try {
      // It is compiled first, so that a dry run finds its faults whatever the filter says.
      const program = transform ? programOf(kind, transform, transforming) : undefined;
      kind = 'filter';
      if (filter && !passes(filter, variables, filtering)) return { matches: false };
      if (!program) return { matches: true };
      kind = 'transform';
      const body = toJson(program.run(variables, transforming), transforming);
      const growth = Buffer.byteLength(body) - 2 * variables.size - GROWTH.freeBytes;
      transforming.overhead += Math.max(growth, 0) / GROWTH.bytesPerStep;
      return { matches: true, body };
    } catch (error) {
      throw new ExpressionError(`${kind}: ${messageOf(error)}`);
    } finally {
      this.allowances.spend(
        tenantId,
        filtering.total + transforming.total + variables.parsingSteps - FREE_STEPS.sending,
      );
    }
  }
}

function passes(filter: string, variables: EventVariables, meter: Meter): boolean {
  try {
    const value = programOf('filter', filter, meter).run(variables, meter);
    if (typeof value === 'boolean') return value;
    throw new ExpressionError(`its value must be true or false, and is of the type ${celType(value).name}`);
  } catch (error) {
    if (error instanceof MissingField) return false;
    throw error;
  }
}
