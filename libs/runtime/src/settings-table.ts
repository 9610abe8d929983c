import { isNetwork } from '@postern/domain';
import { isIP } from 'node:net';
import { z } from 'zod';

const text = z.string();
const count = (least: number, most: number) => {
  const error = `must be a whole number from ${least} to ${most}`;
  return z.coerce.number({ error }).int({ error }).min(least, error).max(most, error);
};
const port = count(1, 65_535);
const flag = z.stringbool({ error: 'must be true or false' });
const oneOf = <const Words extends readonly [string, ...string[]]>(...words: Words) =>
  text.toLowerCase().pipe(z.enum(words, { error: `must be one of ${words.join(', ')}` }));
const httpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http: or https: URL' })
  .transform((url) => url.replace(/\/+$/, ''));
const list = (isValid: (entry: string) => boolean, example: string) =>
  text
    .transform((value) => value.split(/[\s,]+/).filter(Boolean))
    .refine((entries) => entries.length > 0 && entries.every(isValid), `must be a list ${example}`);
const networks = list(isNetwork, 'such as 10.0.0.0/8,fd00::/8').default([]);
const isDnsServer = (server: string) =>
  isIP(server) > 0 || isIP(server.replace(/:\d+$/, '').replace(/^\[|\]$/g, '')) > 0;
const isKey = (key: string) => /^[A-Za-z0-9+/]{43}=$/.test(key);

const listeners = {
  host: text.default('127.0.0.1').describe('Address that the listeners bind.'),
  http_port: port.default(8025).describe('HTTP port. Every service has one, for health and metrics at least.'),
  smtp_host: text
    .optional()
    .describe(
      'Address that SMTP binds, in place of `POSTERN_HOST`. With `0.0.0.0`, only SMTP is open to other machines.',
    ),
  smtp_port: port.default(2525).describe('SMTP port.'),
  grpc_port: port.default(50051).describe('gRPC port.'),
  grpc_tls_cert: text.optional().describe('PEM file with the certificate for gRPC. Without it, gRPC is plain text.'),
  grpc_tls_key: text.optional().describe('PEM file with the key of that certificate.'),
  request_stall_seconds: count(1, 300)
    .default(15)
    .describe('How long an HTTP or gRPC request may stall, or fall behind 1 KB a second, before it is refused.'),
  public_url: httpUrl
    .optional()
    .describe(
      "Where receivers reach Postern. The HTTP listener's address by default; required when the host is not loopback.",
    ),
};

const keys = {
  admin_key: text
    .min(16, 'must be at least 16 characters')
    .optional()
    .describe("The operator's key, of 16 characters or more. Every service needs it."),
  encryption_key: text
    .refine(isKey, 'must be 32 bytes in base64: make one with `openssl rand -base64 32`')
    .optional()
    .describe(
      'Encrypts the secrets of webhooks and sources: 32 bytes in base64. Admin and dispatcher need it, and ingest for sources.',
    ),
  retired_encryption_keys: list(isKey, 'of keys, each 32 bytes in base64')
    .default([])
    .describe('Earlier encryption keys, needed until every secret is sealed with the new one.'),
};

const behaviour = {
  allowed_networks: networks.describe('Non-public networks that webhooks may reach. Only these may use plain `http:`.'),
  egress_proxy: httpUrl
    .optional()
    .describe('An HTTP proxy that carries every HTTP, token and SQS request, so that they come from one address.'),
  operator_loopback: flag
    .default(false)
    .describe("Lets a webhook whose URL was set with the operator's key reach loopback. The local stack turns it on."),
  retention_days: count(1, 3650)
    .default(30)
    .describe(
      'Age at which finished deliveries and their mail are deleted from Postgres and S3, and the log from Kafka. Give every service the same.',
    ),
  max_changes_per_day: count(1, 1_000_000_000)
    .default(1_000_000)
    .describe(
      'How many calls that change or replay something one tenant may make in a day, which bounds its audit trail. Deletions do not count. Admin reads it.',
    ),
  max_per_tenant: count(1, 10_000_000)
    .default(10_000)
    .describe('How many webhooks, routes, API keys, domains and sources one tenant may have, of each. Admin reads it.'),
  server_owners: list((entry) => /^\d+:\d+$/.test(entry), 'such as 15432:1000')
    .default([])
    .describe(
      'A `port:uid` list, which the local stack sets. Postern uses a server on such a port of 127.0.0.1 only while that user holds the port.',
    ),
  max_stored_calls_mb: count(1, 1_000_000)
    .default(256)
    .describe("How many MiB one tenant's calls with an `Idempotency-Key` may keep in Postgres. Admin reads it."),
  log_level: oneOf('debug', 'info', 'warn', 'error').default('info').describe('`debug`, `info`, `warn` or `error`.'),
};

const isOrigin = (origin: string) => /^https?:\/\/(\*\.)?[a-z\d.-]+(:\d+)?\/?$/i.test(origin);

const portal = {
  portal_origins: list(isOrigin, 'of origins, such as https://app.example.com')
    .default([])
    .describe('The origins that may frame the portal. `https://*.example.com` stands for every subdomain.'),
  portal_name: text.max(100).default('Webhooks').describe('The name that the portal shows.'),
  portal_color: text
    .regex(/^#?([\da-f]{3}){1,2}$/i, 'must be a colour such as #2f5fd0')
    .transform((color) => color.replace(/^#?/, '#'))
    .optional()
    .describe("The colour of the portal's buttons and links, such as `#2f5fd0`."),
};

const mail = {
  mail_host: text
    .optional()
    .describe("The name in the SMTP greeting and in the MX record to add. The machine's name by default."),
  smtp_tls_cert: text
    .optional()
    .describe('PEM file for STARTTLS, read again when it changes. Without it, a certificate is generated.'),
  smtp_tls_key: text.optional().describe('PEM file with the key of that certificate.'),
  smtp_proxies: networks.describe('Load balancers that send the PROXY header.'),
  smtp_max_connections: count(1, 100_000).default(1000).describe('SMTP connections that one ingest holds at once.'),
  smtp_stall_seconds: count(1, 600)
    .default(60)
    .describe('How long an SMTP client may be silent, or fall behind 1 KB a second within a command or a message.'),
  dns_servers: list(isDnsServer, 'such as 192.0.2.53:53')
    .optional()
    .describe(
      "`address:port` list for SPF, DKIM, DMARC, reverse look-ups, DNS health and what sources fetch. The system's by default.",
    ),
  rspamd_url: httpUrl.optional().describe('Scores spam with this rspamd. Without it, a small built-in score is used.'),
};

const kafka = {
  kafka_brokers: list((broker) => /^[^/]+:\d+$/.test(broker), 'such as kafka-1:9092,kafka-2:9092').describe(
    '`host:port` list.',
  ),
  kafka_prefix: text
    .regex(
      /^[a-z0-9][\w.-]{0,99}$/i,
      'must be up to 100 letters, digits, dots, hyphens and underscores, such as staging',
    )
    .transform((prefix) => prefix.replace(/\.+$/, ''))
    .default('postern')
    .describe(
      'Begins the name of every topic and consumer group, before a dot. Each installation on a cluster needs its own.',
    ),
  kafka_partitions: count(1, 1000).default(24).describe('Partitions of each topic. The local stack uses 4.'),
  kafka_tls: flag.optional().describe('Connects with TLS. On by default when one of the three files below is given.'),
  kafka_tls_ca: text.optional().describe("PEM file with the authorities to trust, in place of Node's."),
  kafka_tls_cert: text.optional().describe('PEM file with a client certificate, for brokers that ask for one.'),
  kafka_tls_key: text.optional().describe('PEM file with the key of that certificate.'),
  kafka_sasl_mechanism: oneOf('plain', 'scram-sha-256', 'scram-sha-512')
    .optional()
    .describe('`plain`, `scram-sha-256` or `scram-sha-512`.'),
  kafka_sasl_username: text.optional().describe('Goes with the mechanism.'),
  kafka_sasl_password: text.optional().describe('Goes with the mechanism.'),
};

const postgres = {
  database_url: z
    .url({ protocol: /^postgres(ql)?$/, error: 'must be a URL such as postgres://user:password@host/postern' })
    .optional()
    .describe(
      'Every service but the retry scheduler needs it. For TLS, add `?sslmode=verify-full`, and `&sslrootcert=FILE` for a private authority.',
    ),
};

const s3 = {
  s3_endpoint: httpUrl.optional().describe('An S3 server, addressed in path style. Without it, AWS.'),
  s3_bucket: text.default('postern').describe('Created if it is missing.'),
  s3_bucket_exclusive: flag
    .default(false)
    .describe(
      "Says that no other installation uses the bucket. Retention then deletes every old object that is named like Postern's and that no email owns, whoever wrote it.",
    ),
  s3_region: text
    .optional()
    .describe('Region of the bucket. Without it, `AWS_REGION`, then `AWS_DEFAULT_REGION`, then `us-east-1`.'),
  s3_access_key_id: text.optional().describe('Without it, the AWS credential chain is used.'),
  s3_secret_access_key: text.optional().describe('Goes with the access key.'),
  s3_public_url: httpUrl
    .optional()
    .describe('The S3 server as receivers reach it, where that differs from the endpoint.'),
  s3_local_dir: text
    .optional()
    .describe(
      "The local stack's S3 folder. Postern syncs objects there to disk, and serves downloads on its own port.",
    ),
};

/** Each is read from `POSTERN_` and its name in capitals. docs/settings.md is generated from this table. */
export const SETTING_GROUPS = {
  Listeners: listeners,
  Keys: keys,
  Behaviour: behaviour,
  Portal: portal,
  Mail: mail,
  Kafka: kafka,
  Postgres: postgres,
  S3: s3,
};

export const settingsSchema = z.object({
  ...listeners,
  ...keys,
  ...behaviour,
  ...portal,
  ...mail,
  ...kafka,
  ...postgres,
  ...s3,
});

export const variableOf = (name: string): string => `POSTERN_${name.toUpperCase()}`;
