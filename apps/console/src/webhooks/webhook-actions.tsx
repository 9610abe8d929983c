import { call } from '../api/client';
import type { Webhook } from '../api/types';
import { useOpenNewDelivery } from '../deliveries/delivery-page';
import { SendSample } from '../event-types/send-sample';
import { isPortal } from '../portal/is-portal';
import { useRoutesTo } from '../routes/routes-to';
import { Action, DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { Loaded } from '../ui/loaded';
import { nameOf } from './names';
import { RotateSecret } from './rotate-secret';
import { EditWebhook } from './webhook-dialogs';

export function WebhookActions({ webhook }: { webhook: Webhook }) {
  const { id, paused } = webhook;
  const follow = useOpenNewDelivery();
  return (
    <>
      <Action label="Send a test" run={() => call('POST /v1/webhooks/{id}/test', { id })} done={follow} />
      <SendSample webhookId={id} />
      <Action
        label={paused ? 'Resume' : 'Pause'}
        look={paused ? 'primary' : undefined}
        run={() => call(paused ? 'POST /v1/webhooks/{id}/resume' : 'POST /v1/webhooks/{id}/pause', { id })}
      />
      <DialogButton label="Edit">{(close) => <EditWebhook id={id} close={close} />}</DialogButton>
      <DialogButton label="Rotate secret">{(close) => <RotateSecret webhook={webhook} close={close} />}</DialogButton>
      <DeleteButton
        deletion="DELETE /v1/webhooks/{id}"
        id={id}
        name={nameOf(webhook)}
        then="/webhooks"
        warnings={!isPortal && <RouteWarning id={id} />}
      >
        Deliveries that wait for it are cancelled. To keep them, pause it instead.
      </DeleteButton>
    </>
  );
}

function RouteWarning({ id }: { id: string }) {
  return (
    <Loaded query={useRoutesTo(id)}>
      {(routes) =>
        routes.map(({ id: key, name }) => (
          <p key={key} className="notice warn">
            <span>
              The route{' '}
              <strong>
                <bdi>{name}</bdi>
              </strong>{' '}
              sends mail to it. That route will still take mail, and this webhook will not get it.
            </span>
          </p>
        ))
      }
    </Loaded>
  );
}
