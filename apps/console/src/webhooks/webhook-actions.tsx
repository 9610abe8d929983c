import { call } from '../api/client';
import type { Webhook } from '../api/types';
import { useOpenNewDelivery } from '../deliveries/delivery-page';
import { SendSample } from '../event-types/send-sample';
import { Action, DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { type Close, FormDialog } from '../ui/dialog';
import { type Options, Select } from '../ui/fields';
import { numberOf } from '../ui/form-values';
import { nameOf } from './names';
import { EditWebhook } from './webhook-form';

const OVERLAPS: Options = [
  ['86400', 'For a day'],
  ['604800', 'For a week'],
  ['3600', 'For an hour'],
  ['0', 'No longer: it has leaked'],
];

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
      <DialogButton label="Rotate secret">{(close) => <Rotate id={id} close={close} />}</DialogButton>
      <DeleteButton deletion="DELETE /v1/webhooks/{id}" id={id} name={nameOf(webhook)} then="/webhooks">
        Deliveries that wait for it are cancelled. To keep them, pause it instead.
      </DeleteButton>
    </>
  );
}

function Rotate({ id, close }: { id: string; close: Close }) {
  const submit = (form: FormData) =>
    call('POST /v1/webhooks/{id}/rotate-secret', { id, body: { overlap_seconds: numberOf(form, 'overlap_seconds') } });
  return (
    <FormDialog
      title="Rotate the secret"
      verb="Rotate"
      submit={submit}
      reveal={({ secret }) => [
        {
          title: 'The new signing secret',
          secret,
          advice: 'Give it to your endpoint before the old one stops signing.',
        },
      ]}
      close={close}
    >
      <Select label="The old secret still signs" name="overlap_seconds" options={OVERLAPS} />
    </FormDialog>
  );
}
