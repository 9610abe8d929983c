import { messageOf, validate } from '@postern/domain';
import { LocalServer } from '@postern/process';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import type { z } from 'zod';
import { settingsSchema, variableOf } from './settings-table';

/** The operator must change something before Postern can start. The message says what. */
export class SetupError extends Error {}

type Values = z.output<typeof settingsSchema>;
type Name = keyof Values;

const TOGETHER: Name[][] = [
  ['smtp_tls_cert', 'smtp_tls_key'],
  ['grpc_tls_cert', 'grpc_tls_key'],
  ['kafka_tls_cert', 'kafka_tls_key'],
  ['kafka_sasl_mechanism', 'kafka_sasl_username', 'kafka_sasl_password'],
  ['s3_access_key_id', 's3_secret_access_key'],
];
/** The local stack and the command line read these, often from the same shell as a service. */
const READ_ELSEWHERE = ['home', 'url', 'api_key'];

export class Settings {
  readonly values: Values;
  /** What is set but has no effect, a sentence each. */
  readonly warnings: string[];
  private readonly given: Partial<Record<Name, string>>;

  constructor(env: NodeJS.ProcessEnv) {
    const names = Object.keys(settingsSchema.shape);
    const texts = names.map((name) => [name, env[variableOf(name)]?.trim()] as const);
    this.given = Object.fromEntries(texts.filter(([, text]) => text));
    try {
      this.values = validate(settingsSchema, this.given);
    } catch (error) {
      throw new SetupError(messageOf(error).replace(/(?<=^|; )\w+(?=: )/g, variableOf));
    }
    for (const group of TOGETHER) {
      const given = group.find((name) => this.isGiven(name));
      if (given) for (const name of group) this.require(name, `with ${variableOf(given)}`);
    }
    this.checkDatabaseFiles();

    const known = [...names, ...READ_ELSEWHERE].map(variableOf);
    this.warnings = Object.keys(env)
      .filter((variable) => /^postern_/i.test(variable) && !known.includes(variable))
      .map((variable) => `${variable} is not a setting, and is ignored. docs/settings.md lists the settings.`);
    if (this.values.s3_local_dir && this.values.s3_public_url) {
      this.warnings.push("POSTERN_S3_PUBLIC_URL is ignored: a local S3 server's downloads go by POSTERN_PUBLIC_URL.");
    }
  }

  /** False where the value is only the default. */
  isGiven(name: Name): boolean {
    return name in this.given;
  }

  /** For a setting that only some services need. */
  require<N extends Name>(name: N, when = 'by this service'): NonNullable<Values[N]> {
    const value = this.values[name];
    if (value === undefined) throw new SetupError(`${variableOf(name)} is required ${when}.`);
    return value;
  }

  /** The text of the PEM file that a setting names. */
  pem(name: Extract<Name, `${string}_tls_${string}`>): string | undefined {
    const file = this.values[name];
    return file && readPem(name, file);
  }

  /** The local stack's server at this URL or `host:port`, if there is one. Connect to it through its `guard`. */
  localServerAt(address = ''): LocalServer | undefined {
    const port = /^(?:\w+:\/\/(?:[^/]*@)?)?127\.0\.0\.1:(\d+)/.exec(address)?.[1];
    const owner = this.values.server_owners.map((entry) => entry.split(':')).find(([owned]) => owned === port);
    return owner && new LocalServer(Number(port), Number(owner[1]));
  }

  get publicUrl(): string {
    const { host, http_port, public_url } = this.values;
    if (!/^(127\.|::1$|localhost$)/.test(host)) return this.require('public_url', 'when POSTERN_HOST is not loopback');
    return public_url ?? `http://${isIP(host) === 6 ? `[${host}]` : host}:${http_port}`;
  }

  get smtpHost(): string {
    return this.values.smtp_host ?? this.values.host;
  }

  get mailHost(): string {
    return this.values.mail_host ?? hostname();
  }

  private checkDatabaseFiles(): void {
    const url = this.values.database_url;
    for (const [parameter, file] of url ? new URL(url).searchParams : []) {
      if (['sslrootcert', 'sslcert', 'sslkey'].includes(parameter)) readPem('database_url', file);
    }
  }
}

function readPem(name: Name, file: string): string {
  // The error would quote the path, and so put the key in the log.
  if (file.includes('-----')) throw new SetupError(`${variableOf(name)}: takes a file's path, not its content.`);
  try {
    const text = readFileSync(file, 'utf8');
    if (!text.includes('-----BEGIN ')) throw new Error(`${file} is not a PEM file`);
    return text;
  } catch (error) {
    throw new SetupError(`${variableOf(name)}: ${messageOf(error)}.`);
  }
}
