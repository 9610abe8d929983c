import { Link } from 'react-router';
import { call } from '../api/client';
import { useGet } from '../api/queries';
import type { Webhook } from '../api/types';
import { Action, Confirm } from '../ui/actions';
import { counted } from '../ui/format';
import { toast } from '../ui/toasts';
import { RelativeTime } from '../ui/values';

/** The newest deliveries that wait, of one webhook or of all. */
export function useHeld(webhookId?: string) {
  const query = { status: 'held', webhook_id: webhookId, limit: 250 };
  return useGet('GET /v1/deliveries', { query }).data?.data ?? [];
}

/** Says why a webhook's deliveries wait, and offers what can be done about it. */
export function BacklogNotice({ webhook: { id, paused, unhealthy_since, loop_guard } }: { webhook: Webhook }) {
  const held = useHeld(id);
  const link = held.length > 0 && <Link to={`/deliveries?status=held&webhook_id=${id}`}>See what is held.</Link>;
  const tell = (verb: string) => (result: { count: number }) =>
    toast(`${verb} ${counted(result.count, 'delivery', 'deliveries')}.`);
  // In a long backlog, what the loop guard holds may be older than all that was read.
  const mayAwaitApproval = held.some(({ reason }) => reason === 'loop_guard') || (loop_guard && held.length === 250);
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
      {mayAwaitApproval && (
        <div className="notice warn">
          <p>What the loop guard holds waits for you to decide. {link}</p>
          <Confirm
            label="Cancel all"
            title="Cancel all that the loop guard holds?"
            run={() => call('POST /v1/webhooks/{id}/held/cancel', { id })}
            done={tell('Cancelled')}
          >
            They will not be sent. You can still replay them later.
          </Confirm>
          <Action
            label="Release all"
            run={() => call('POST /v1/webhooks/{id}/held/release', { id })}
            done={tell('Released')}
          />
        </div>
      )}
    </>
  );
}
