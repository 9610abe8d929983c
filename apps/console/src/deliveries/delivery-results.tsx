import { Link } from 'react-router';
import { usePages, WATCH_MS } from '../api/queries';
import { Paged } from '../ui/loaded';
import { Badge, Time } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import type { DeliverySummary } from '../api/types';
import type { Filter } from './filters';
import { StatusBadge, StatusText } from './status';

/** Shows one delivery, with its status in words. */
export function DeliveryResult({ delivery }: { delivery: DeliverySummary }) {
  const { id, status, webhook_id, replay_of, created_at } = delivery;
  const nameOf = useWebhookName([webhook_id]);
  return (
    <Link className="outcome" to={`/deliveries/${id}`} data-row>
      <StatusBadge status={status} />
      <p>
        <strong>
          <bdi>{nameOf(webhook_id)}</bdi>
        </strong>{' '}
        {replay_of && <Badge>Replay</Badge>} · <StatusText delivery={delivery} />
      </p>
      <span className="muted wide">
        <Time at={created_at} />
      </span>
    </Link>
  );
}

/** What became of one event or email, at each webhook. */
export function DeliveryResults({ of, none, refreshMs = WATCH_MS }: { of: Filter; none: string; refreshMs?: number }) {
  return (
    <Paged query={usePages('GET /v1/deliveries', of, refreshMs)} empty={<p className="muted">{none}</p>}>
      {(deliveries) => deliveries.map((delivery) => <DeliveryResult key={delivery.id} delivery={delivery} />)}
    </Paged>
  );
}
