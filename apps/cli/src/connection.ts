import { Client } from '@postern/sdk';
import { homeOf, readStackEnv } from '@postern/stack';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { Failure } from './failure';

export interface GlobalOptions {
  url?: string;
  tenant?: string;
  json?: boolean;
}

export interface Connection {
  client: Client;
  url: URL;
  smtp: { host: string; port: number };
  /** Where the CLI may keep things between runs. */
  home: string;
}

const setting = (name: string) => (process.env[name]?.trim() ? process.env[name].trim() : undefined);

export const isLoopback = ({ hostname }: URL): boolean => /^(127(\.\d+){3}|\[::1\]|localhost)$/.test(hostname);
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

/** Reads a URL as people type it. A port alone means this machine. With no scheme, other machines get `https:`. */
export function parseUrl(text: string, name: string): URL {
  const typed = text.trim().replace(/^:?(?=\d+(\/|$))/, 'localhost:');
  const url = URL.parse(typed.includes('://') ? typed : `https://${typed}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Failure(`${name} must be an http: or https: URL with no password, such as http://localhost:3000.`);
  }
  return !typed.includes('://') && isLoopback(url) ? new URL(`http://${typed}`) : url;
}

/** Looks in the working folder and then in its parents, as git does. */
function findHome(): string | undefined {
  if (setting('POSTERN_HOME')) return homeOf(process.env);
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    if (existsSync(join(folder, '.postern', 'stack.env'))) return join(folder, '.postern');
    if (folder === dirname(folder)) return undefined;
  }
}

const addressOfListener = (host: string) => (['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host);

function urlOfStack({ POSTERN_HOST: host = '', POSTERN_HTTP_PORT: port }: Record<string, string>): URL | undefined {
  if (!port) return undefined;
  const address = addressOfListener(host);
  return new URL(`http://${address.includes(':') ? `[${address}]` : address}:${port}`);
}

export function connect(options: GlobalOptions): Connection {
  const home = findHome();
  const stack = home ? readStackEnv({ POSTERN_HOME: home }) : {};
  const stackUrl = urlOfStack(stack);
  const named = options.url ?? setting('POSTERN_URL');
  const url = named === undefined ? stackUrl : parseUrl(named, options.url === undefined ? 'POSTERN_URL' : '--url');
  if (!url) {
    throw new Failure(
      `No local Postern was found ${home ? `in ${home}` : 'in this folder or above'}.`,
      'Run `npm start` first, or name one with POSTERN_HOME, or with POSTERN_URL and POSTERN_API_KEY.',
    );
  }
  // The local stack's key goes to the local stack alone.
  const isLocal = url.origin.replace('//localhost:', '//127.0.0.1:') === stackUrl?.origin || url === stackUrl;
  const key = setting('POSTERN_API_KEY') ?? (isLocal ? stack.POSTERN_ADMIN_KEY : undefined);
  if (key && !/^[ -~]+$/.test(key)) throw new Failure('POSTERN_API_KEY has characters that no key has. Copy it again.');
  const smtpPort = (isLocal ? stack.POSTERN_SMTP_PORT : setting('POSTERN_SMTP_PORT')) ?? 2525;
  const smtpHost = isLocal && stack.POSTERN_SMTP_HOST ? addressOfListener(stack.POSTERN_SMTP_HOST) : hostOf(url);
  return {
    // A command reports a failure at once, or tries again by its own rules.
    client: new Client({ url: url.origin + url.pathname, key, tenantId: options.tenant, retries: 0 }),
    url,
    smtp: { host: smtpHost, port: Number(smtpPort) },
    home: home ?? join(setting('XDG_STATE_HOME') ?? join(homedir(), '.local', 'state'), 'postern'),
  };
}
