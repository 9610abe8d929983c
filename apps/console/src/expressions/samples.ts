import { useQuery } from '@tanstack/react-query';
import { call } from '../api/client';
import { memberOf, readText } from '../api/json-text';
import { READ_ONCE, useGet } from '../api/queries';
import type { Webhook } from '../api/types';
import { useEventTypes } from '../event-types/event-types';
import { isPortal } from '../portal/is-portal';
import type { Options } from '../ui/fields';
import { shortTime } from '../ui/format';

/** What expressions are tried on. `data` is JSON text. */
export interface Sample {
  event_type: string;
  event_id?: string;
  occurred_at?: string;
  data: string;
}

export type MailContent = Webhook['mail_content'];

const LATEST = 25;

/**
 * The events to choose from: the webhook's own latest, mail among them, then the tenant's, then the catalogue's examples.
 * A choice is the id of an event or of a delivery, or the name of a type. There are none until all have loaded.
 */
export function useSampleChoices(webhookId?: string): Options | undefined {
  const own = useGet(
    'GET /v1/deliveries',
    { query: { webhook_id: webhookId, limit: LATEST } },
    { ...READ_ONCE, enabled: Boolean(webhookId) || !isPortal },
  );
  const events = useGet('GET /v1/events', { query: { limit: LATEST } }, READ_ONCE);
  const types = useEventTypes();
  if (own.isLoading || events.isLoading || types.isLoading) return undefined;
  const deliveries = (own.data?.data ?? []).filter(
    ({ event_type, email_id, replay_of }) => !replay_of && (webhookId ? event_type !== 'webhook.test' : email_id),
  );
  const others = (events.data?.data ?? []).filter((event) => !deliveries.some((it) => it.event_id === event.event_id));
  const choice = (id: string, { event_type, created_at }: { event_type: string; created_at: string }): Options[0] => [
    id,
    `${event_type}, ${shortTime(created_at)}`,
  ];
  const [ofDeliveries, ofEvents] = [
    deliveries.map((delivery) => choice(delivery.id, delivery)),
    others.map((event) => choice(event.event_id, event)),
  ];
  return [
    ...(webhookId ? [...ofDeliveries, ...ofEvents] : [...ofEvents, ...ofDeliveries]),
    ...(types.data ?? []).flatMap(({ name, example }): Options => (example ? [[name, `${name}, its example`]] : [])),
  ];
}

async function readSample(id: string, mail_content: MailContent): Promise<Sample> {
  if (!/^(evt|dlv)_[\da-f]{32}$/.test(id)) {
    return { event_type: id, data: memberOf(await readText('GET /v1/event-types/{name}', { id }), 'example') };
  }
  const isEvent = id.startsWith('evt');
  const [text, { event_id }] = await Promise.all([
    isEvent
      ? readText('GET /v1/events/{id}', { id })
      : readText('GET /v1/deliveries/{id}/payload', { id, query: { mail_content } }),
    isEvent ? { event_id: id } : call('GET /v1/deliveries/{id}', { id }),
  ]);
  const { event_type, occurred_at } = JSON.parse(text) as Sample;
  return { event_type, event_id, occurred_at, data: memberOf(text, 'data') };
}

export const useSample = (id: string, mailContent: MailContent) =>
  useQuery({ queryKey: ['sample', id, mailContent], queryFn: () => readSample(id, mailContent), ...READ_ONCE });
