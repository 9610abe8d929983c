import type { Webhook } from '../api/types';
import { isPortal } from '../portal/is-portal';
import { Field, Select } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { More } from '../ui/more';
import { OwnSecretField } from './own-secret-field';
import { BODIES, contentFacts, DEFAULT_PREFIX, MAIL_CONTENTS } from './setting-facts';

export const contentOf = (form: FormData) => ({
  body: textOf(form, 'body') as Webhook['body'],
  mail_content: optionalOf(form, 'mail_content') as Webhook['mail_content'] | undefined,
  header_prefix: optionalOf(form, 'header_prefix') ?? DEFAULT_PREFIX,
});

interface Props {
  profile: Webhook['profile'];
  webhook?: Webhook;
  mailContentChosen: (content: Webhook['mail_content']) => void;
}

export function ContentFields({ profile, webhook, mailContentChosen }: Props) {
  return (
    <More title="Body and signature" isSet={webhook && Object.values(contentFacts(webhook)).some(Boolean)}>
      <Select
        label="Body"
        name="body"
        options={Object.entries(BODIES)}
        defaultValue={webhook?.body}
        hint="A transform takes the place of either."
      />
      {!isPortal && (
        <Select
          label="Mail content"
          name="mail_content"
          options={Object.entries(MAIL_CONTENTS)}
          defaultValue={webhook?.mail_content}
          onChange={({ target }) => mailContentChosen(target.value as Webhook['mail_content'])}
        />
      )}
      {profile === 'standard' && (
        <Field
          label="Header prefix"
          name="header_prefix"
          placeholder={DEFAULT_PREFIX}
          defaultValue={webhook?.header_prefix}
          hint="With svix, the headers are svix-id, svix-timestamp and svix-signature."
        />
      )}
      {!webhook && <OwnSecretField />}
    </More>
  );
}
