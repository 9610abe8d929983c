import type { Webhook } from '../api/types';
import type { DestinationKind } from '../destinations/destination-values';
import { Check, Field, TextArea } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { More } from '../ui/more';
import { SecretField } from '../ui/secret-field';

function authOf(form: FormData) {
  const [token_url, client_id] = [textOf(form, 'auth.token_url'), textOf(form, 'auth.client_id')];
  const client_secret = optionalOf(form, 'auth.client_secret');
  if (!token_url && !client_id && !client_secret) return null;
  return { type: 'oauth2' as const, token_url, client_id, client_secret, scope: optionalOf(form, 'auth.scope') };
}

/** Undefined keeps what is stored, and null removes it. */
function tlsOf(form: FormData) {
  const [cert, key, ca] = ['cert', 'key', 'ca'].map((part) => optionalOf(form, `tls.${part}`));
  if (cert ?? key ?? ca) return { cert, key, ca };
  return form.has('remove_tls') || !form.has('tls.ca') ? null : undefined;
}

export const accessOf = (form: FormData) => ({ auth: authOf(form), tls: tlsOf(form) });

export function AccessFields({ kind, webhook }: { kind: DestinationKind; webhook?: Webhook }) {
  return (
    <>
      {kind === 'url' && <OAuthFields auth={webhook?.auth} />}
      {kind !== 'poll' && <TlsFields isStored={Boolean(webhook?.tls)} />}
    </>
  );
}

function OAuthFields({ auth }: { auth?: Webhook['auth'] }) {
  return (
    <More title="OAuth2" isSet={Boolean(auth)}>
      <Field
        label="Token URL"
        name="auth.token_url"
        placeholder="https://login.example.com/token"
        defaultValue={auth?.token_url}
        hint={
          auth
            ? 'To stop using OAuth2, empty this and the client id.'
            : 'Each request gets a bearer token from it, by the client credentials grant.'
        }
      />
      <div className="fields">
        <Field label="Client id" name="auth.client_id" defaultValue={auth?.client_id} />
        <SecretField label="Client secret" name="auth.client_secret" placeholder={auth ? 'Unchanged' : ''} />
        <Field label="Scope" name="auth.scope" placeholder="Optional" defaultValue={auth?.scope ?? ''} />
      </div>
    </More>
  );
}

function TlsFields({ isStored }: { isStored: boolean }) {
  const pem = (label: string, name: string, kind: string, hint?: string) => (
    <TextArea label={label} name={name} rows={2} placeholder={`-----BEGIN ${kind}-----`} hint={hint} />
  );
  return (
    <More title="TLS certificates" isSet={isStored}>
      {isStored && (
        <p className="muted">What is stored is not shown again. Anything that you paste here replaces all of it.</p>
      )}
      {pem('Client certificate', 'tls.cert', 'CERTIFICATE')}
      {pem('Its private key', 'tls.key', 'PRIVATE KEY')}
      {pem(
        'Private authority',
        'tls.ca',
        'CERTIFICATE',
        'It is trusted beside the public ones, for this webhook alone.',
      )}
      {isStored && <Check label="Remove the certificates" name="remove_tls" />}
    </More>
  );
}
