import { describe, isDelivered, type Ledger } from '../ledger';

export interface Shown {
  event_id: string;
  status: string;
  reason: string | null;
  attempt_count: number;
}

/** Where the API's list of deliveries differs from what the endpoints got. */
export function disagreements({ messages }: Ledger, deliveries: Shown[]): string[] {
  const shown = new Map(deliveries.map((delivery) => [delivery.event_id, delivery]));
  const found = shown.size < deliveries.length ? ['An event has two deliveries'] : [];
  for (const message of messages) {
    const [first] = message.receipts;
    if (message.isPastBackup) shown.delete(first?.eventId ?? message.id ?? '');
    if (!first || message.isPastBackup) continue;
    const delivery = shown.get(first.eventId);
    shown.delete(first.eventId);
    const attempts = message.receipts.map(({ attempt }) => attempt);
    const successes = message.receipts.filter(({ answer }) => answer === 204).map(({ attempt }) => attempt);
    const agrees = isDelivered(message)
      ? delivery?.status === 'delivered' && delivery.attempt_count >= Math.min(...successes)
      : delivery?.status === 'failed' && delivery.reason === 'exhausted';
    if (!agrees || Number(delivery?.attempt_count) > Math.max(...attempts))
      found.push(
        `${describe(message)} shows as ${delivery?.status ?? 'nothing'}, attempt ${delivery?.attempt_count ?? 0}`,
      );
  }
  return [...found, ...[...shown.values()].map(({ event_id, status }) => `${event_id} is ${status}, and never came`)];
}
