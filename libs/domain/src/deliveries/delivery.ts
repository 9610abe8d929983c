import type { Event } from '../events/event';
import type { Trace } from '../events/trace';
import { deliveryId } from '../ids';

/** One event on its way to one webhook, with all that is needed to send it. */
export interface Delivery {
  id: string;
  tenant_id: string;
  webhook_id: string;
  event_id: string;
  event_type: string;
  occurred_at: string;
  queued_at: number;
  /** The number of the attempt to make next. */
  attempt: number;
  /** The configuration that it was routed by. The dispatcher sends by none older. */
  config_version: number;
  email_id?: string;
  replay_of?: string;
  ordering_key?: string;
  correspondent?: string;
  /** For a backfill, when the event first came. The loop guard counts it at that time. */
  first_accepted_at?: number;
  /** The event's own. A rebuild may have to restore the event from this delivery alone. */
  routed_order?: number;
  is_restamped?: true;
  /** The router could not decide the webhook's filter, so the dispatcher does. */
  undecided?: true;
  trace?: Trace;
  body: Buffer;
}

export type Deliverable = Event &
  Pick<Delivery, 'email_id' | 'replay_of' | 'first_accepted_at'> & {
    /** The webhooks whose filter failed or had to wait. */
    undecided?: ReadonlySet<string>;
  };

export function deliveryOf(event: Deliverable, webhookId: string, configVersion: number): Delivery {
  return {
    id: deliveryId(event.id, webhookId),
    tenant_id: event.tenant_id,
    webhook_id: webhookId,
    event_id: event.id,
    event_type: event.type,
    occurred_at: event.occurred_at,
    queued_at: event.accepted_at,
    attempt: 1,
    config_version: configVersion,
    email_id: event.email_id,
    replay_of: event.replay_of,
    ordering_key: event.ordering_key,
    correspondent: event.correspondent,
    first_accepted_at: event.first_accepted_at,
    routed_order: event.routed_order,
    is_restamped: event.is_restamped,
    undecided: event.undecided?.has(webhookId) ? true : undefined,
    trace: event.trace,
    body: event.body,
  };
}

/** A person asked for a replay, so the loop guard does not count it. */
export function replayOf(original: Deliverable, id: string, now: number): Deliverable {
  return { ...original, id, accepted_at: now, replay_of: original.id, correspondent: undefined };
}
