import { dataOf } from '@postern/domain';
import type { Answer } from '@postern/sdk';
import { connect, type GlobalOptions } from '../connection';
import { statusOf } from '../deliveries/history';
import { columns, jsonLine, say } from '../terminal/output';

export async function showEvent(id: string, options: GlobalOptions): Promise<void> {
  const response = await connect(options).client.open('GET /v1/events/{id}', { params: { id } });
  const text = jsonLine(await response.text());
  if (options.json) {
    say(text);
    return;
  }
  const event = JSON.parse(text) as Answer<'GET /v1/events/{id}'>;
  const facts = [
    ['Type', event.event_type],
    ['Status', event.status],
    ['Conflict of', event.conflict_of ?? ''],
    ['Idempotency key', event.idempotency_key ?? ''],
    ['Ordering key', event.ordering_key ?? ''],
    ['Occurred', event.occurred_at],
    ['Accepted', event.created_at],
    ...event.deliveries.map((delivery) => [
      'Delivery',
      `${delivery.id}  to ${delivery.webhook_id}  ${statusOf(delivery)}`,
    ]),
  ];
  say(...columns(facts.filter(([, value]) => value)), '', dataOf(text));
}
