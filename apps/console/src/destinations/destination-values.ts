import type { RequestBody, Webhook } from '../api/types';
import { listOf, optionalOf, textOf } from '../ui/form-values';

export type Destination = NonNullable<Webhook['destination']>;
export type DestinationKind = Destination['type'] | 'url';
type Address = Pick<NonNullable<RequestBody<'POST /v1/webhooks'>>, 'url' | 'destination'>;

export const DESTINATION_NAMES: Record<DestinationKind, string> = {
  url: 'A URL',
  kafka: 'Kafka',
  rabbitmq: 'RabbitMQ',
  sqs: 'Amazon SQS',
  poll: 'A program that polls',
};

/** A space at either end may be part of a password. */
const passwordOf = (form: FormData) => (form.get('destination.password') as string | null) || undefined;

export function addressOf(form: FormData): Address {
  const type = textOf(form, 'kind') as DestinationKind;
  const text = (name: string) => textOf(form, `destination.${name}`);
  const optional = (name: string) => optionalOf(form, `destination.${name}`);
  const login = { username: optional('username'), password: passwordOf(form) };
  switch (type) {
    case 'url':
      return { url: textOf(form, 'url'), destination: null };
    case 'poll':
      return { destination: { type } };
    case 'kafka':
      return {
        destination: {
          type,
          brokers: listOf(form, 'destination.brokers'),
          topic: text('topic'),
          tls: form.has('destination.tls'),
          ...(form.has('remove_login')
            ? { username: null, password: null }
            : { ...login, sasl_mechanism: optional('sasl_mechanism') as 'plain' | undefined }),
        },
      };
    case 'rabbitmq':
      return {
        destination: {
          type,
          url: text('url'),
          exchange: text('exchange'),
          routing_key: optional('routing_key'),
          ...login,
        },
      };
    case 'sqs':
      return {
        destination: {
          type,
          queue_url: text('queue_url'),
          region: optional('region'),
          access_key_id: optional('access_key_id'),
          secret_access_key: optional('secret_access_key'),
        },
      };
  }
}
