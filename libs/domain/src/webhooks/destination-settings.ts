import { z } from 'zod';
import { nameSchemas } from '../schema-names';
import { line } from '../text';

const trimmed = (max: number) => z.string().trim().pipe(line(max));
const sealed = (schema: z.ZodString | ReturnType<typeof trimmed>) =>
  schema.optional().describe('Encrypted at rest, and never shown again.');
/** AMQP counts the bytes of a name in one byte. */
const amqpName = z
  .string()
  .trim()
  .regex(/^[^\p{Cc}\p{Surrogate}]*$/u, 'must not contain control characters')
  .refine((name) => Buffer.byteLength(name) <= 255, 'must be at most 255 bytes');

const BROKER = /^(\[[\da-f:.]+\]|[\w.-]+):[1-9]\d{0,4}$/i;
export const isBrokerAddress = (address: string): boolean => BROKER.test(address) && URL.canParse(`http://${address}`);

const kafka = z.strictObject({
  type: z.literal('kafka'),
  brokers: z
    .array(trimmed(300).refine(isBrokerAddress, 'must be a host and a port, such as kafka.example.com:9093'))
    .min(1)
    .max(10),
  topic: z
    .string()
    .trim()
    .regex(
      /^(?!__|\.\.?$)[\w.-]{1,249}$/,
      'must be letters, digits, dots, hyphens and underscores, and not start with __',
    ),
  tls: z.boolean().default(true),
  sasl_mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']).optional().describe('The default is plain.'),
});

const rabbitmq = z.strictObject({
  type: z.literal('rabbitmq'),
  url: trimmed(2000)
    .refine(isAmqpUrl, 'must look like amqps://rabbit.example.com/vhost, with no query')
    .describe('A user name and password in it are moved to their own fields.'),
  exchange: amqpName.describe('The empty name is the default exchange, where the routing key names a queue.'),
  routing_key: amqpName.optional().describe("The default is the event's type."),
});

const sqs = z.strictObject({
  type: z.literal('sqs'),
  queue_url: trimmed(2000).refine(
    (url) => URL.canParse(url) && /^(\/[\w.-]+)+$/.test(new URL(url).pathname) && !/[?#]/.test(url),
    'must look like https://sqs.eu-west-1.amazonaws.com/123456789012/orders',
  ),
  region: z
    .string()
    .trim()
    .regex(/^[a-z\d-]{1,40}$/, 'must be a region, such as eu-west-1')
    .optional()
    .describe('Needed only where queue_url does not name it.'),
});

const poll = z.strictObject({ type: z.literal('poll') });

const userLogin = { username: sealed(trimmed(500)).nullable(), password: sealed(line(4000)).nullable() };
const accessKey = {
  access_key_id: sealed(
    z
      .string()
      .trim()
      .regex(/^[\w.-]{1,200}$/, 'must be an access key id'),
  ),
  secret_access_key: sealed(trimmed(500)),
};

/** Where a webhook delivers to in place of a URL, as it is stored and shown. */
export const destinationSettings = z.discriminatedUnion('type', [kafka, rabbitmq, sqs, poll]);

/** The same as it is sent to the API, with the login. */
export const destinationInput = z.discriminatedUnion(
  'type',
  [kafka.extend(userLogin), rabbitmq.extend(userLogin), sqs.extend(accessKey), poll],
  { error: 'must have the type kafka, rabbitmq, sqs or poll' },
);

nameSchemas({
  Destination: destinationSettings,
  KafkaDestination: kafka,
  RabbitmqDestination: rabbitmq,
  SqsDestination: sqs,
  PollDestination: poll,
  DestinationInput: destinationInput,
  KafkaDestinationInput: destinationInput.options[0],
  RabbitmqDestinationInput: destinationInput.options[1],
  SqsDestinationInput: destinationInput.options[2],
});

export type DestinationSettings = z.output<typeof destinationSettings>;
export type DestinationInput = z.output<typeof destinationInput>;
export type KafkaSettings = z.output<typeof kafka>;
export type RabbitmqSettings = z.output<typeof rabbitmq>;
export type SqsSettings = z.output<typeof sqs>;

/** A user name and password, or an access key's id and secret. */
export interface DestinationLogin {
  username: string;
  password: string;
}

export function regionOf({ queue_url, region }: SqsSettings): string | undefined {
  return (
    region ??
    /(?:^|\.)sqs(?:-fips)?\.([a-z\d-]+)\.(?:vpce\.)?(?:amazonaws\.com|api\.aws)/.exec(new URL(queue_url).hostname)?.[1]
  );
}

/** The broker's `host:port`, and the rest of what its URL says. Throws if a part is badly escaped. */
export function parseAmqpUrl(text: string) {
  const url = new URL(text);
  const tls = url.protocol === 'amqps:';
  const [vhost = '', username, password] = [url.pathname.slice(1), url.username, url.password].map(decodeURIComponent);
  const address = `${url.hostname}:${url.port || (tls ? 5671 : 5672)}`;
  return { address, tls, vhost: vhost || '/', username, password };
}

function isAmqpUrl(text: string): boolean {
  try {
    const { address, vhost } = parseAmqpUrl(text);
    return /^amqps?:\/\/[^?#]+$/i.test(text) && isBrokerAddress(address) && Buffer.byteLength(vhost) <= 255;
  } catch {
    return false;
  }
}
