import type { Item } from '../api/types';
import { sentence } from '../ui/format';
import { Badge, type Tone } from '../ui/values';

export type StoredEvent = Item<'GET /v1/events'>;

export const EVENT_TONES: Record<StoredEvent['status'], Tone> = { routed: 'good', unrouted: 'plain', conflict: 'warn' };

export function EventBadge({ status }: Pick<StoredEvent, 'status'>) {
  return <Badge tone={EVENT_TONES[status]}>{sentence(status)}</Badge>;
}
