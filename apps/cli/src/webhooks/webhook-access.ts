import { readFileSync } from 'node:fs';
import { Failure } from '../failure';

export type AccessOptions = Partial<Record<'tokenUrl' | 'clientId' | 'scope' | 'cert' | 'key' | 'ca', string>>;

const read = (file?: string) => file && readFileSync(file, 'utf8');

/** A webhook's `auth` and `tls`. The client secret comes from the environment, so that no list of processes shows it. */
export function accessOf({ tokenUrl, clientId, scope, cert, key, ca }: AccessOptions) {
  const tls = (cert ?? key ?? ca) ? { cert: read(cert), key: read(key), ca: read(ca) } : undefined;
  if (!(tokenUrl ?? clientId ?? scope)) return { tls };
  const client_secret = process.env.OAUTH_CLIENT_SECRET;
  if (!tokenUrl || !clientId || !client_secret) {
    throw new Failure('OAuth2 needs --token-url, --client-id and the secret in OAUTH_CLIENT_SECRET.');
  }
  return { tls, auth: { type: 'oauth2' as const, token_url: tokenUrl, client_id: clientId, client_secret, scope } };
}
