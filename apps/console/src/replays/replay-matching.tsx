import { useNavigate } from 'react-router';
import { call } from '../api/client';
import { READ_ONCE } from '../api/queries';
import type { RequestBody } from '../api/types';
import { countReplayed, describeCount, useDeliveryCount } from '../deliveries/counts';
import type { Filter } from '../deliveries/filters';
import { DialogButton } from '../ui/actions';
import { type Close, FormDialog } from '../ui/dialog';
import { count } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { useWebhookName } from '../webhooks/names';
import { describeFilter } from './describe-filter';

export function ReplayMatching({ filter, label = 'Replay all that match' }: { filter: Filter; label?: string }) {
  return <DialogButton label={label}>{(close) => <ReplayDialog filter={filter} close={close} />}</DialogButton>;
}

function ReplayDialog({ filter, close }: { filter: Filter; close: Close }) {
  const navigate = useNavigate();
  const nameOf = useWebhookName([filter.webhook_id]);
  const matching = useDeliveryCount(filter, READ_ONCE);
  const delivered = filter.status === 'failed' ? countReplayed(matching.data?.groups, 'delivered') : 0;
  return (
    <FormDialog
      title="Replay these deliveries?"
      verb="Start the replay"
      submit={() => call('POST /v1/replays', { body: filter as RequestBody<'POST /v1/replays'> })}
      done={() => void navigate('/replays')}
      close={close}
    >
      <p>
        <strong>{describeFilter(filter, nameOf)}</strong> will be sent again, each with a new event id. Any that are
        still on their way are skipped.
      </p>
      <Loaded query={matching}>
        {(found) => (
          <p>
            <strong>{describeCount(found)} found.</strong>
            {delivered > 0 && ` A replay has since delivered ${count(delivered)} of them, which will be skipped.`}
          </p>
        )}
      </Loaded>
      {(filter.status ?? 'delivered') === 'delivered' && (
        <p className="notice warn">That includes those that were delivered, so endpoints will get them twice.</p>
      )}
    </FormDialog>
  );
}
