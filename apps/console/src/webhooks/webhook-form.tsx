import { useState } from 'react';
import { useNavigate } from 'react-router';
import { call } from '../api/client';
import type { RequestBody, Webhook } from '../api/types';
import { DestinationFields } from '../destinations/destination-fields';
import { addressOf, DESTINATION_NAMES, type DestinationKind } from '../destinations/destination-values';
import { pollTokenOf } from '../destinations/polling';
import { NoticeFields, SubscriptionFields } from '../event-types/subscription-fields';
import { ExpressionFields } from '../expressions/expression-fields';
import { useSeesAllTenants } from '../session/me';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Check, Field, Select } from '../ui/fields';
import { listOf, optionalOf, textOf } from '../ui/form-values';
import { AccessFields, accessOf } from './access-fields';
import { ContentFields, contentOf } from './content-fields';
import { retriesOf, RetryFields } from './retry-fields';

const PROFILES: Record<Webhook['profile'], string> = {
  mailland: 'mailland (X-MLND-Signature)',
  sendhq: 'sendhq (X-SendHQ-Signature)',
  standard: 'standard (Standard Webhooks)',
};

function bodyOf(form: FormData): RequestBody<'PATCH /v1/webhooks/{id}'> {
  // Saving before the fields are there would end every subscription.
  if (!form.has('event_types')) throw new Error('The event types have not loaded yet. Try again.');
  return {
    ...addressOf(form),
    name: optionalOf(form, 'name') ?? null,
    event_types: listOf(form, 'event_types'),
    profile: textOf(form, 'profile') as Webhook['profile'],
    filter: textOf(form, 'filter'),
    transform: textOf(form, 'transform'),
    ...contentOf(form),
    ...accessOf(form),
    ...retriesOf(form),
  };
}

function create(form: FormData) {
  const body = { ...bodyOf(form), secret: optionalOf(form, 'secret'), all_tenants: form.has('all_tenants') };
  return call('POST /v1/webhooks', { body });
}

export function CreateWebhook({ close }: { close: Close }) {
  const navigate = useNavigate();
  const advice = "Your program checks each delivery's signature with it.";
  return (
    <FormDialog
      title="New webhook"
      verb="Create"
      submit={create}
      reveal={(made) => [{ title: 'The signing secret', secret: made.secret, advice }, ...pollTokenOf(made)]}
      done={({ id }) => void navigate(`/webhooks/${id}`)}
      close={close}
    >
      <Fields />
    </FormDialog>
  );
}

export function EditWebhook({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog
      title="Edit the webhook"
      edit="PATCH /v1/webhooks/{id}"
      id={id}
      bodyOf={bodyOf}
      reveal={pollTokenOf}
      close={close}
    >
      {(webhook) => <Fields webhook={webhook} />}
    </EditDialog>
  );
}

function Fields({ webhook }: { webhook?: Webhook }) {
  const [kind, setKind] = useState<DestinationKind>(webhook?.destination?.type ?? 'url');
  const [profile, setProfile] = useState(webhook?.profile ?? 'mailland');
  const [mailContent, setMailContent] = useState(webhook?.mail_content ?? 'preview');
  const [isForAll, setForAll] = useState(webhook?.all_tenants ?? false);
  const mayBeForAll = useSeesAllTenants() && !webhook;
  return (
    <>
      <div className="fields">
        <Field label="Name" name="name" placeholder="Optional" defaultValue={webhook?.name ?? ''} />
        <Select
          label="Deliver to"
          name="kind"
          options={Object.entries(DESTINATION_NAMES)}
          value={kind}
          onChange={({ target }) => setKind(target.value as DestinationKind)}
        />
      </div>
      <DestinationFields kind={kind} webhook={webhook} />
      {isForAll ? <NoticeFields chosen={webhook?.event_types} /> : <SubscriptionFields chosen={webhook?.event_types} />}
      <Select
        label="Profile"
        name="profile"
        options={Object.entries(PROFILES)}
        value={profile}
        onChange={({ target }) => setProfile(target.value as Webhook['profile'])}
        hint="It sets the signature, the shape of the payload and the retries."
      />
      {mayBeForAll && (
        <Check
          label="For all tenants"
          name="all_tenants"
          checked={isForAll}
          onChange={({ target }) => setForAll(target.checked)}
          hint="It gets every tenant's notices of failures, and nothing else."
        />
      )}
      <ExpressionFields webhook={webhook} mailContent={mailContent} />
      <ContentFields profile={profile} webhook={webhook} mailContentChosen={setMailContent} />
      <AccessFields kind={kind} webhook={webhook} />
      <RetryFields webhook={webhook} />
    </>
  );
}
