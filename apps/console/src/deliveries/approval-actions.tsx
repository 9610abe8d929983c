import { call } from '../api/client';
import { Action, Confirm } from '../ui/actions';
import { toast } from '../ui/toasts';
import { countedDeliveries } from './counts';

interface ApprovalProps {
  /** Ends the buttons' labels, as in "Release all". */
  which: string;
  /** Webhooks, each with the deliveries that are meant, or without them for all. */
  targets: { id: string; delivery_ids?: string[] }[];
}

/** Releases or cancels deliveries that the loop guard holds. */
export function ApprovalActions({ which, targets }: ApprovalProps) {
  const decide = (verb: 'release' | 'cancel', past: string) => async () => {
    let count = 0;
    for (const { id, ...body } of targets)
      count += (await call(`POST /v1/webhooks/{id}/held/${verb}`, { id, body })).count;
    toast(`${past} ${countedDeliveries(count)}.`);
  };
  return (
    <>
      <Confirm
        label={`Cancel ${which}`}
        title={`Cancel ${which} that the loop guard holds?`}
        run={decide('cancel', 'Cancelled')}
      >
        They will not be sent. You can still replay them later.
      </Confirm>
      <Action label={`Release ${which}`} run={decide('release', 'Released')} />
    </>
  );
}
