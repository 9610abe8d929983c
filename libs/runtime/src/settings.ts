import { messageOf, validate } from '@postern/domain';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import type { z } from 'zod';
import { settingsSchema, variableOf } from './settings-table';

/** The operator must change something before Postern can start. The message says what. */
export class SetupError extends Error {}

type Values = z.output<typeof settingsSchema>;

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
    this.together('grpc_tls_cert', 'grpc_tls_key');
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
