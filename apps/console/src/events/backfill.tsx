import { useState } from 'react';
import { useNavigate } from 'react-router';
import { call } from '../api/client';
import type { Webhook } from '../api/types';
import { isPortal } from '../portal/is-portal';
import { DialogButton } from '../ui/actions';
import { type Close, FormDialog } from '../ui/dialog';
import { Field, type Options, Select } from '../ui/fields';
import { textOf } from '../ui/form-values';
import { SECONDS_IN } from '../ui/format';
import { readTime, TIME_FORMAT } from '../ui/typed-time';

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
    const body = period
      ? { since: new Date(now - Number(period) * 1000).toISOString() }
      : { since: readTime(textOf(form, 'since')), until: readTime(textOf(form, 'until')) || undefined };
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
          <Field label="Since" name="since" placeholder={TIME_FORMAT} required />
          <Field label="Until" name="until" placeholder={TIME_FORMAT} hint="Now, if left empty." />
        </div>
      )}
    </FormDialog>
  );
}
