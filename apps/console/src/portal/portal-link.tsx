import { call } from '../api/client';
import { DialogButton } from '../ui/actions';
import { FormDialog } from '../ui/dialog';
import { Check, type Options, Select } from '../ui/fields';
import { numberOf } from '../ui/form-values';
import { shortTime } from '../ui/format';

const LIFETIMES: Options = [
  ['3600', 'An hour'],
  ['86400', 'A day'],
  ['604800', 'A week'],
];

const submit = (form: FormData) =>
  call('POST /v1/portal-sessions', {
    body: { ttl_seconds: numberOf(form, 'ttl_seconds'), read_only: form.has('read_only') },
  });

export function PortalLink() {
  return (
    <DialogButton label="Portal link">
      {(close) => (
        <FormDialog
          title="New portal link"
          verb="Create"
          submit={submit}
          reveal={({ url, expires_at }) => [
            {
              title: 'The portal link',
              secret: url,
              advice: `Anyone who has it can use it until ${shortTime(expires_at)}. You can end it sooner under Portal links.`,
            },
          ]}
          close={close}
        >
          <p>
            With it, a customer manages this tenant's webhooks, reads its events and deliveries, and replays them. It
            shows no mail and no keys.
          </p>
          <Select label="It works for" name="ttl_seconds" options={LIFETIMES} />
          <Check label="Read only" name="read_only" hint="It can change nothing." />
        </FormDialog>
      )}
    </DialogButton>
  );
}
