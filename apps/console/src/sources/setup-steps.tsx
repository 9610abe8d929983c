import { Link } from 'react-router';
import { DialogButton } from '../ui/actions';
import { EditDialog } from '../ui/edit-dialog';
import { textOf } from '../ui/form-values';
import { Section } from '../ui/page';
import { SecretField } from '../ui/secret-field';
import { Step, Steps } from '../ui/steps';
import { CodeBlock } from '../ui/values';
import { PROVIDERS, type Source } from './providers';
import type { SourceRequest } from './source-requests';

export function SetupSteps({ source, requests }: { source: Source; requests: SourceRequest[] }) {
  const { name, secret, passwordAdvice, forEvents, forMail } = PROVIDERS[source.provider];
  const mailUrl = passwordAdvice ? source.mail_url?.replace('://', '://postern:PASSWORD@') : source.mail_url;
  return (
    <Section title="Setup">
      <Steps>
        <Step title={`Give ${name} the URL`} isDone={requests.some(({ accepted }) => accepted)}>
          <p className="muted">{forEvents}</p>
          <CodeBlock text={source.url} />
          {!source.url.startsWith('https:') && (
            <p className="muted">
              {name} must be able to reach it. The operator sets the public address in <code>POSTERN_PUBLIC_URL</code>.
            </p>
          )}
        </Step>
        {secret && <SecretStep source={source} label={secret} />}
        <Step title={<Link to="/webhooks">Subscribe a webhook</Link>}>
          <p className="muted">
            The usual types are <code>delivered</code>, <code>deferred</code>, <code>bounced</code>, <code>spam</code>,{' '}
            <code>opened</code> and <code>clicked</code>. All that comes is listed under{' '}
            <Link to="/events">Events</Link>.
          </p>
        </Step>
        {forMail && (
          <Step title="To take in mail too" isDone={requests.some(({ email_id }) => email_id)}>
            <p className="muted">
              Add the <Link to="/domains">domain</Link> and a <Link to="/routes">route</Link> here first. {forMail}
            </p>
            {mailUrl && <CodeBlock text={mailUrl} />}
          </Step>
        )}
      </Steps>
    </Section>
  );
}

function SecretStep({ source: { id, provider, has_secret }, label }: { source: Source; label: string }) {
  return (
    <Step title={label} isDone={has_secret}>
      <p className="muted">
        {has_secret
          ? 'It is set, and each request is checked with it.'
          : `Copy it from ${PROVIDERS[provider].name}. Until it is set, signed requests are refused.`}
      </p>
      <div className="row">
        <DialogButton label={has_secret ? 'Replace it' : 'Set it'} look={has_secret ? undefined : 'primary'}>
          {(close) => (
            <EditDialog
              title="Set the secret"
              edit="PATCH /v1/sources/{id}"
              id={id}
              bodyOf={(form) => ({ secret: textOf(form, 'secret') })}
              close={close}
            >
              {() => <SecretField label={label} name="secret" required />}
            </EditDialog>
          )}
        </DialogButton>
      </div>
    </Step>
  );
}
