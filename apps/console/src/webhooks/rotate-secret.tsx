import { useQuery } from '@tanstack/react-query';
import { call } from '../api/client';
import type { Webhook } from '../api/types';
import { type Close, FormDialog } from '../ui/dialog';
import { type Options, Select } from '../ui/fields';
import { numberOf, optionalOf } from '../ui/form-values';
import { Time } from '../ui/values';
import { OwnSecretField } from './own-secret-field';

const OVERLAPS: Options = [
  ['86400', 'For a day'],
  ['604800', 'For a week'],
  ['3600', 'For an hour'],
  ['0', 'No longer: it has leaked'],
];

/** Its header has room for one signature. */
const signsOnce = ({ profile }: Webhook) => profile === 'sendhq';

/** Says which secret signs until when, and so what the endpoint must accept. */
export function Overlap({ webhook, until }: { webhook: Webhook; until: string }) {
  return signsOnce(webhook) ? (
    <>
      Only the old secret signs until <Time at={until} />, and only the new one after that. Have your endpoint accept
      both until then.
    </>
  ) : (
    <>
      Both secrets sign until <Time at={until} />. Give your endpoint the new one before then.
    </>
  );
}

const SIGNS_ALONE = 'It alone signs from now on, so give it to your endpoint at once.';

/** Only Postern knows when the overlap ends, because a try that got no answer may have begun it. */
function PresentOverlap({ id }: { id: string }) {
  const { data, error } = useQuery({ queryKey: ['overlap', id], queryFn: () => call('GET /v1/webhooks/{id}', { id }) });
  if (!data) return error && "The webhook's page says until when the old secret signs.";
  return data.old_secret_expires_at ? <Overlap webhook={data} until={data.old_secret_expires_at} /> : SIGNS_ALONE;
}

export function RotateSecret({ webhook, close }: { webhook: Webhook; close: Close }) {
  const submit = async (form: FormData) => {
    const overlap_seconds = numberOf(form, 'overlap_seconds') ?? 0;
    const { secret } = await call('POST /v1/webhooks/{id}/rotate-secret', {
      id: webhook.id,
      body: { overlap_seconds, secret: optionalOf(form, 'secret') },
    });
    const advice = overlap_seconds > 0 ? <PresentOverlap id={webhook.id} /> : SIGNS_ALONE;
    return { title: 'The new signing secret', secret, advice };
  };
  const hint = signsOnce(webhook)
    ? 'This profile carries one signature, so the new secret starts to sign only when the old one stops.'
    : 'The new secret signs too, from now on.';
  return (
    <FormDialog title="Rotate the secret" verb="Rotate" submit={submit} reveal={(secret) => [secret]} close={close}>
      <Select label="The old secret still signs" name="overlap_seconds" options={OVERLAPS} hint={hint} />
      <OwnSecretField />
    </FormDialog>
  );
}
