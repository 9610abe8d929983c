import { useParams } from 'react-router';
import { call, open } from '../api/client';
import { useApiMutation, useGet, useLookup } from '../api/queries';
import type { Email } from '../api/types';
import { DialogButton } from '../ui/actions';
import { type Close, FormDialog } from '../ui/dialog';
import { type Options, Select } from '../ui/fields';
import { optionalOf } from '../ui/form-values';
import { size } from '../ui/format';
import { Found } from '../ui/loaded';
import { Page, Section } from '../ui/page';
import { Table } from '../ui/table';
import { toast } from '../ui/toasts';
import { Badge, Line } from '../ui/values';
import { nameOf } from '../webhooks/names';
import { DeleteButton } from '../ui/delete-button';
import { EmailFacts } from './email-facts';
import { EmailDeliveries } from './email-deliveries';
import { Flags } from './flags';
import { Message } from './message';
import { subjectOf } from './wording';

/** Download URLs last for 15 minutes. */
const RENEW_MS = 5 * 60_000;

export function EmailPage() {
  const { id } = useParams();
  const email = useGet('GET /v1/transactional/inbound/emails/{id}', { id }, { refetchInterval: RENEW_MS });
  return <Found query={email}>{(found) => <EmailView email={found} />}</Found>;
}

function EmailView({ email }: { email: Email }) {
  const { id, parse_error, attachments } = email;
  const download = useApiMutation(saveOriginal);
  return (
    <Page
      title={subjectOf(email)}
      parent="Emails"
      badge={<Flags email={email} />}
      actions={
        <>
          <button onClick={() => download.mutate(id, { onError: (error) => toast(error.message, 'bad') })}>
            Download .eml
          </button>
          <DialogButton label="Replay">{(close) => <ReplayDialog email={email} close={close} />}</DialogButton>
          <DeleteButton
            deletion="DELETE /v1/transactional/inbound/emails/{id}"
            id={id}
            name="this email"
            then="/emails"
          >
            Its text and attachments are deleted for good, and it can no longer be replayed.
          </DeleteButton>
        </>
      }
    >
      {parse_error && <p className="notice warn">Only part of this message could be read: {parse_error}</p>}
      <div className="columns">
        <div className="stack">
          <Section title="Deliveries">
            <div className="card result">
              <EmailDeliveries email={email} />
            </div>
          </Section>
          <Message email={email} />
          {attachments.length > 0 && <Attachments email={email} />}
        </div>
        <EmailFacts email={email} />
      </div>
    </Page>
  );
}

function Attachments({ email }: { email: Email }) {
  return (
    <Section title="Attachments">
      <Table
        rows={email.attachments}
        columns={[
          {
            head: 'File',
            look: 'grow',
            cell: ({ file_name, download_url }) => (
              <a href={download_url} target="_blank">
                <Line>{file_name}</Line>
              </a>
            ),
          },
          { head: 'Type', look: 'grow muted', cell: ({ content_type }) => <Line>{content_type}</Line> },
          {
            head: 'Placement',
            look: 'wide',
            cell: ({ is_inline }) => <Badge>{is_inline ? 'Inline' : 'Attached'}</Badge>,
          },
          { head: 'Size', look: 'end muted', cell: ({ size_bytes }) => size(size_bytes) },
        ]}
      />
    </Section>
  );
}

function ReplayDialog({ email: { id, matches }, close }: { email: Email; close: Close }) {
  const webhooks = useLookup('GET /v1/webhooks').data ?? [];
  const options: Options = webhooks.map((webhook) => [webhook.id, nameOf(webhook)]);
  if (matches.length > 0) options.unshift(['', 'Every webhook that it went to']);
  const submit = (form: FormData) =>
    call('POST /v1/transactional/inbound/emails/{id}/replay-webhook', {
      id,
      body: { webhook_id: optionalOf(form, 'webhook_id') },
    });
  return (
    <FormDialog title="Replay this email" verb="Replay" submit={submit} close={close}>
      <Select
        label="To"
        name="webhook_id"
        options={options}
        hint="It gets a new event id, and the same idempotency key."
      />
    </FormDialog>
  );
}

/** A plain link could not send the key. */
async function saveOriginal(id: string): Promise<void> {
  const bytes = await (await open('GET /v1/transactional/inbound/emails/{id}/raw', { id })).blob();
  const href = URL.createObjectURL(bytes.slice(0, bytes.size, 'application/octet-stream'));
  Object.assign(document.createElement('a'), { href, download: `${id}.eml` }).click();
  URL.revokeObjectURL(href);
}
