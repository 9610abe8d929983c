import { useState } from 'react';
import { useNavigate } from 'react-router';
import { call } from '../api/client';
import type { Webhook } from '../api/types';
import { isPortal } from '../portal/is-portal';
import { DialogButton } from '../ui/actions';
import { type Close, FormDialog } from '../ui/dialog';
import { Field, type Options, Select } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { SECONDS_IN } from '../ui/format';

const PERIODS: Options = [
  [String(SECONDS_IN.hour), 'The last hour'],
  [String(SECONDS_IN.day), 'The last 24 hours'],
  [String(7 * SECONDS_IN.day), 'The last 7 days'],
  [String(30 * SECONDS_IN.day), 'The last 30 days'],
  ['', 'Between two times'],
];

export function Backfill({ webhook }: { webhook: Webhook }) {
  return <DialogButton label="Backfill">{(close) => <BackfillDialog id={webhook.id} close={close} />}</DialogButton>;
}

function BackfillDialog({ id, close }: { id: string; close: Close }) {
  const navigate = useNavigate();
  // Fixed while the dialog is open, so that another try is the same call.
  const [now] = useState(Date.now);
  const [period, setPeriod] = useState(String(SECONDS_IN.day));
  const submit = (form: FormData) => {
    const since = new Date(period ? now - Number(period) * 1000 : textOf(form, 'since')).toISOString();
    const until = optionalOf(form, 'until');
    const body = { since, until: until && new Date(until).toISOString() };
    return call('POST /v1/webhooks/{id}/backfill', { id, body });
  };
  return (
    <FormDialog
      title="Backfill this webhook"
      verb="Start the backfill"
      submit={submit}
      done={() => void navigate('/replays')}
      close={close}
    >
      <p>
        It gets the stored events {!isPortal && 'and mail '}that it would take now and has no delivery of, oldest first.
        So it is safe to do this again. To send again what has failed, replay that.
      </p>
      <Select label="Period" options={PERIODS} value={period} onChange={({ target }) => setPeriod(target.value)} />
      {!period && (
        <div className="fields">
          <Field label="Since" name="since" type="datetime-local" max="9999-12-31T23:59" required />
          <Field label="Until" name="until" type="datetime-local" max="9999-12-31T23:59" hint="Now, if left empty." />
        </div>
      )}
    </FormDialog>
  );
}
