import type { Item } from '../api/types';

export type Source = Item<'GET /v1/sources'>;

interface Provider {
  name: string;
  /** What the provider calls the key or secret with which Postern checks its requests. */
  secret?: string;
  /** What to do with the password, for a provider that sends one. */
  passwordAdvice?: string;
  /** What to do with the source's URL, at the provider. */
  forEvents: string;
  forMail?: string;
}

export const PROVIDERS: Record<Source['provider'], Provider> = {
  ses: {
    name: 'Amazon SES',
    forEvents:
      'In SNS, subscribe this URL to the topic by HTTPS, without raw message delivery. Postern confirms the subscription. Then have SES publish its events to that topic.',
    forMail:
      'Add a receipt rule with an SNS action in Base64, for mail up to 150 KB. For larger mail, use an S3 action that notifies the topic, and give this source the bucket under Edit.',
  },
  sendgrid: {
    name: 'SendGrid',
    secret: 'Verification key',
    passwordAdvice: 'You need it only for mail, in the URL that you give to Inbound Parse.',
    forEvents: 'In SendGrid, add an Event Webhook for this URL, and turn on its signature.',
    forMail:
      'Add an Inbound Parse host for this URL, with the source\'s password in place of PASSWORD, and choose "POST the raw, full MIME message".',
  },
  mailgun: {
    name: 'Mailgun',
    secret: 'HTTP webhook signing key',
    forEvents: 'In Mailgun, add a webhook for this URL, for each kind of event that you want.',
    forMail: 'Add a Mailgun route that forwards to this URL.',
  },
  postmark: {
    name: 'Postmark',
    passwordAdvice: "Give it to Postmark's webhook for Basic authentication, with any user name.",
    forEvents:
      "In Postmark, add a webhook for this URL, with Basic authentication: any user name, and the source's password.",
  },
  resend: { name: 'Resend', secret: 'Signing secret', forEvents: 'In Resend, add a webhook for this URL.' },
};

export const lacksSecret = ({ provider, has_secret }: Source): boolean =>
  PROVIDERS[provider].secret !== undefined && !has_secret;
