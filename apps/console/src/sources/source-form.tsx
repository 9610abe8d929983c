import { useState } from 'react';
import { useNavigate } from 'react-router';
import { call } from '../api/client';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Check, Field, type Options, Select } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { More } from '../ui/more';
import { SecretField } from '../ui/secret-field';
import { BucketFields, bucketOf } from './bucket-fields';
import { PROVIDERS, type Source } from './providers';

const CHOICES: Options = Object.entries(PROVIDERS).map(([provider, { name }]) => [provider, name]);

function bodyOf(form: FormData, { provider, bucket }: Pick<Source, 'provider' | 'bucket'>) {
  return {
    name: optionalOf(form, 'name') ?? PROVIDERS[provider].name,
    secret: optionalOf(form, 'secret'),
    password: optionalOf(form, 'password'),
    ...(provider === 'ses' && { topic_arn: textOf(form, 'topic_arn'), bucket: bucketOf(form, bucket) }),
    ...(provider === 'mailgun' && { trust_spf_header: form.has('trust_spf_header') }),
  };
}

export function CreateSource({ close }: { close: Close }) {
  const navigate = useNavigate();
  const [provider, setProvider] = useState<Source['provider']>('ses');
  const advice = PROVIDERS[provider].passwordAdvice;
  return (
    <FormDialog
      title="New source"
      verb="Create"
      submit={(form) => call('POST /v1/sources', { body: { provider, ...bodyOf(form, { provider }) } })}
      reveal={({ password }) => (password ? [{ title: "The source's password", secret: password, advice }] : [])}
      done={({ id }) => void navigate(`/sources/${id}`)}
      close={close}
    >
      <Select
        label="Provider"
        options={CHOICES}
        value={provider}
        onChange={({ target }) => setProvider(target.value as Source['provider'])}
      />
      <Fields key={provider} provider={provider} />
    </FormDialog>
  );
}

export function EditSource({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog title="Edit the source" edit="PATCH /v1/sources/{id}" id={id} bodyOf={bodyOf} close={close}>
      {(source) => <Fields provider={source.provider} source={source} />}
    </EditDialog>
  );
}

function Fields({ provider, source }: { provider: Source['provider']; source?: Source }) {
  const { name, secret, passwordAdvice } = PROVIDERS[provider];
  return (
    <>
      <Field label="Name" name="name" placeholder={name} defaultValue={source?.name} />
      {secret && (
        <SecretField
          label={secret}
          name="secret"
          isStored={source?.has_secret}
          hint={source ? undefined : `You can add it later, as ${name} may show it only once it has the source's URL.`}
        />
      )}
      {source && passwordAdvice && (
        <SecretField
          label="New password"
          name="password"
          isStored
          hint={`At least 16 letters and digits. Requests are refused until ${name} has it too.`}
        />
      )}
      {provider === 'ses' && (
        <>
          <Field
            label="Topic ARN"
            name="topic_arn"
            required
            placeholder="arn:aws:sns:eu-west-1:123456789012:ses-events"
            defaultValue={source?.topic_arn}
            hint="Only what SNS signs for this topic is accepted."
          />
          <BucketFields bucket={source?.bucket} />
        </>
      )}
      {provider === 'mailgun' && (
        <More title="Mail" isSet={source?.trust_spf_header}>
          <Check
            label="Trust Mailgun's SPF header"
            name="trust_spf_header"
            defaultChecked={source?.trust_spf_header}
            hint="Only if the domain's spam filter adds X-Mailgun-Spf. Otherwise a sender can forge it, and pass DMARC."
          />
        </More>
      )}
    </>
  );
}
