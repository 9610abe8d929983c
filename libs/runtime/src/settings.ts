import { messageOf, validate } from '@postern/domain';
import { isNetwork } from '@postern/egress';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { z } from 'zod';

/** The operator must change something before Postern can start. The message says what. */
export class SetupError extends Error {}

const text = z.string();
const count = (least: number, most: number) =>
  z.coerce.number({ error: 'must be a number' }).int().min(least).max(most);
const port = count(1, 65_535);
const httpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http: or https: URL' })
  .transform((url) => url.replace(/\/+$/, ''));
const list = (isValid: (entry: string) => boolean, example: string) =>
  text
    .transform((value) => value.split(/[\s,]+/).filter(Boolean))
    .refine((entries) => entries.every(isValid), `must be a list such as ${example}`);
const networks = list(isNetwork, '10.0.0.0/8,fd00::/8').default([]);
const isDnsServer = (server: string) =>
  isIP(server) > 0 || isIP(server.replace(/:\d+$/, '').replace(/^\[|\]$/g, '')) > 0;

/** Each is read from `POSTERN_` and its name in capitals. docs/settings.md is generated from this table. */
export const settingsSchema = z.object({
  host: text.default('127.0.0.1').describe('Address that the listeners bind.'),
  http_port: port.default(8025).describe('HTTP port. Every service has one, for health and metrics at least.'),
  smtp_port: port.default(2525).describe('SMTP port.'),
  public_url: httpUrl
    .optional()
    .describe(
      "Where receivers reach Postern. The HTTP listener's address by default; required when the host is not loopback.",
    ),
  admin_key: text
    .min(16, 'must be at least 16 characters')
    .optional()
    .describe("The operator's key. Ingest and admin need it."),
  encryption_key: z
    .base64({ error: 'must be base64: make one with `openssl rand -base64 32`' })
    .refine(
      (key) => Buffer.from(key, 'base64').length === 32,
      'must be 32 bytes: make one with `openssl rand -base64 32`',
    )
    .optional()
    .describe("Encrypts webhooks' secrets and headers: 32 bytes in base64. Admin and dispatcher need it."),
  allowed_networks: networks.describe('Non-public networks that webhooks may reach. Only these may use plain `http:`.'),
  operator_loopback: z
    .stringbool()
    .default(false)
    .describe("Lets a webhook whose URL was set with the operator's key reach loopback. The local stack turns it on."),
  retention_days: count(1, 3650).default(30).describe('Age at which Kafka drops the log and its details.'),
  log_level: z.enum(['debug', 'info', 'warn', 'error']).default('info').describe('`debug`, `info`, `warn` or `error`.'),

  mail_host: text
    .optional()
    .describe("The name in the SMTP greeting and in the MX record to add. The machine's name by default."),
  smtp_tls_cert: text
    .optional()
    .describe('PEM file for STARTTLS, read again when it changes. Without it, a certificate is generated.'),
  smtp_tls_key: text.optional().describe('PEM file with the key of that certificate.'),
  smtp_proxies: networks.describe('Load balancers that send the PROXY header.'),
  smtp_max_connections: count(1, 100_000).default(1000).describe('SMTP connections that one ingest holds at once.'),
  dns_servers: list(isDnsServer, '192.0.2.53:53')
    .optional()
    .describe("`address:port` list for SPF, DKIM, DMARC, reverse look-ups and DNS health. The system's by default."),
  rspamd_url: httpUrl.optional().describe('Scores spam with this rspamd. Without it, a small built-in score is used.'),

  kafka_brokers: list((broker) => /^[^/]+:\d+$/.test(broker), 'kafka-1:9092,kafka-2:9092').describe(
    '`host:port` list.',
  ),
  kafka_partitions: count(1, 1000).default(24).describe('Partitions of each topic. The local stack uses 4.'),
  database_url: z
    .url({ protocol: /^postgres(ql)?$/, error: 'must be a URL such as postgres://user:password@host/postern' })
    .optional()
    .describe('Postgres. Every service but the retry scheduler needs it.'),
  s3_endpoint: httpUrl.optional().describe('An S3 server, addressed in path style. Without it, AWS.'),
  s3_bucket: text.default('postern').describe('Created if it is missing.'),
  s3_region: text.default('us-east-1').describe('Region of the bucket.'),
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
});

type Values = z.output<typeof settingsSchema>;

export const variableOf = (name: string): string => `POSTERN_${name.toUpperCase()}`;

export class Settings {
  readonly values: Values;

  constructor(env: NodeJS.ProcessEnv) {
    const given = Object.keys(settingsSchema.shape).map((name) => [name, env[variableOf(name)]?.trim()]);
    try {
      this.values = validate(settingsSchema, Object.fromEntries(given.filter(([, value]) => value)));
    } catch (error) {
      throw new SetupError(messageOf(error).replace(/(?<=^|; )\w+(?=: )/g, variableOf));
    }
    this.together('smtp_tls_cert', 'smtp_tls_key');
    this.together('s3_access_key_id', 's3_secret_access_key');
  }

  /** For a setting that only some services need. */
  require<Name extends keyof Values>(name: Name, when = 'by this service'): NonNullable<Values[Name]> {
    const value = this.values[name];
    if (value === undefined) throw new SetupError(`${variableOf(name)} is required ${when}.`);
    return value;
  }

  get publicUrl(): string {
    const { host, http_port, public_url } = this.values;
    if (!/^(127\.|::1$|localhost$)/.test(host)) return this.require('public_url', 'when POSTERN_HOST is not loopback');
    return public_url ?? `http://${isIP(host) === 6 ? `[${host}]` : host}:${http_port}`;
  }

  get mailHost(): string {
    return this.values.mail_host ?? hostname();
  }

  private together(first: keyof Values, second: keyof Values): void {
    if (this.values[first] !== undefined) this.require(second, `with ${variableOf(first)}`);
    if (this.values[second] !== undefined) this.require(first, `with ${variableOf(second)}`);
  }
}
