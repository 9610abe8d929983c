import type { Webhook } from '../api/types';
import { Check, Field, type Options, Select } from '../ui/fields';
import { SecretField } from '../ui/secret-field';
import type { Destination, DestinationKind } from './destination-values';

type Saved<Type> = { saved?: Extract<Destination, { type: Type }> };

export function DestinationFields({ kind, webhook }: { kind: DestinationKind; webhook?: Webhook }) {
  const saved = webhook?.destination ?? undefined;
  switch (kind) {
    case 'url':
      return (
        <Field
          label="URL"
          name="url"
          required
          placeholder="https://example.com/hooks"
          defaultValue={saved ? '' : webhook?.url}
        />
      );
    case 'kafka':
      return <KafkaFields saved={saved?.type === kind ? saved : undefined} />;
    case 'rabbitmq':
      return <RabbitmqFields saved={saved?.type === kind ? saved : undefined} />;
    case 'sqs':
      return <SqsFields saved={saved?.type === kind ? saved : undefined} />;
    case 'poll':
      return <p className="muted">Deliveries wait until your program fetches them, so it needs no public address.</p>;
  }
}

function KafkaFields({ saved }: Saved<'kafka'>) {
  const mechanisms: Options = [
    // With no mechanism named, a login uses PLAIN, and there need not be one.
    [saved?.sasl_mechanism === 'plain' ? 'plain' : '', 'PLAIN'],
    ['scram-sha-256', 'SCRAM-SHA-256'],
    ['scram-sha-512', 'SCRAM-SHA-512'],
  ];
  return (
    <>
      <Field
        label="Brokers"
        name="destination.brokers"
        required
        placeholder="kafka-1.example.com:9093, kafka-2.example.com:9093"
        defaultValue={saved?.brokers.join(', ')}
      />
      <Field label="Topic" name="destination.topic" required defaultValue={saved?.topic} hint="It must exist." />
      <div className="fields">
        <LoginFields isStored={Boolean(saved)} />
        <Select
          label="Mechanism"
          name="destination.sasl_mechanism"
          options={mechanisms}
          defaultValue={saved?.sasl_mechanism}
        />
      </div>
      <Check label="Connect with TLS" name="destination.tls" defaultChecked={saved?.tls ?? true} />
      {saved && <Check label="Connect with no login" name="remove_login" />}
    </>
  );
}

function RabbitmqFields({ saved }: Saved<'rabbitmq'>) {
  return (
    <>
      <Field
        label="Broker URL"
        name="destination.url"
        required
        placeholder="amqps://rabbit.example.com/vhost"
        defaultValue={saved?.url}
      />
      <div className="fields">
        <Field
          label="Exchange"
          name="destination.exchange"
          defaultValue={saved?.exchange}
          hint="With none, the routing key names a queue."
        />
        <Field
          label="Routing key"
          name="destination.routing_key"
          placeholder="The event's type"
          defaultValue={saved?.routing_key}
        />
      </div>
      <div className="fields">
        <LoginFields isStored={Boolean(saved)} unset="Unless it is in the URL" />
      </div>
    </>
  );
}

function LoginFields({ isStored, unset = 'Optional' }: { isStored: boolean; unset?: string }) {
  const placeholder = isStored ? 'Unchanged' : unset;
  return (
    <>
      <Field label="User name" name="destination.username" placeholder={placeholder} />
      <SecretField label="Password" name="destination.password" placeholder={placeholder} />
    </>
  );
}

function SqsFields({ saved }: Saved<'sqs'>) {
  return (
    <>
      <Field
        label="Queue URL"
        name="destination.queue_url"
        required
        placeholder="https://sqs.eu-west-1.amazonaws.com/123456789012/orders"
        defaultValue={saved?.queue_url}
        hint="The access key needs sqs:SendMessage on it."
      />
      <div className="fields">
        <Field
          label="Access key id"
          name="destination.access_key_id"
          required={!saved}
          placeholder={saved && 'Unchanged'}
        />
        <SecretField
          label="Secret access key"
          name="destination.secret_access_key"
          required
          isStored={Boolean(saved)}
        />
        <Field label="Region" name="destination.region" placeholder="The URL's" defaultValue={saved?.region} />
      </div>
    </>
  );
}
