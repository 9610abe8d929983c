import { Link } from 'react-router';
import { useGet } from '../api/queries';
import type { Webhook } from '../api/types';
import { ApprovalActions } from '../deliveries/approval-actions';
import { countedDeliveries, describeCount, useDeliveryCount } from '../deliveries/counts';
import { RelativeTime } from '../ui/values';

/** How many deliveries the loop guard holds, by webhook. */
export function useGuardedCounts(): Map<string, number> | undefined {
  const { data } = useGet('GET /v1/held');
  return data && new Map(data.webhooks.map(({ webhook_id, count }) => [webhook_id, count]));
}

/** Says why a webhook's deliveries wait, and offers what can be done about it. */
export function BacklogNotice({ webhook: { id, paused, unhealthy_since } }: { webhook: Webhook }) {
  const guarded = useGuardedCounts()?.get(id);
  const held = useDeliveryCount(
    { status: 'held', webhook_id: id },
    { enabled: paused || unhealthy_since !== null },
  ).data;
  const list = `/deliveries?status=held&webhook_id=${id}`;
  const link = held && held.count > 0 && <Link to={list}>{describeCount(held)} held.</Link>;
  return (
    <>
      {paused && (
        <div className="notice info">
          <p>Paused. Its deliveries wait, use no attempts, and go out when you resume it. {link}</p>
        </div>
      )}
      {!paused && unhealthy_since && (
        <div className="notice bad">
          <p>
            The circuit breaker opened <RelativeTime at={unhealthy_since} />. Deliveries wait while one at a time probes
            the endpoint, and a success releases the rest. {link}
          </p>
        </div>
      )}
      {guarded !== undefined && (
        <div className="notice warn">
          <p>
            The loop guard holds {countedDeliveries(guarded)} for you to decide on.{' '}
            <Link to={list}>See what is held.</Link>
          </p>
          <ApprovalActions which="all" targets={[{ id }]} />
        </div>
      )}
    </>
  );
}
