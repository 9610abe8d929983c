import { Injectable } from '@nestjs/common';
import type { Caller } from '@postern/api';
import { type Credentials, type EndpointAccess, type OAuth2, Refusal, type Webhook } from '@postern/domain';
import { Egress } from '@postern/egress';
import { Settings } from '@postern/runtime';
import { X509Certificate } from 'node:crypto';
import type { AccessChange, AccessView } from './access-schemas';

/** A broker's URL has no origin, and Kafka's lists several hosts, so there it is all that comes before the path. */
const originOf = (url: string) =>
  (/^https?:/i.test(url) ? URL.parse(url)?.origin : undefined) ?? url.split('/', 3).join('/');

/** Another port or scheme may be another owner, so it counts as another host. */
export const isSameHost = (a: string, b: string): boolean => originOf(a) === originOf(b);

/** Segments that no server reads as a way up, as some do with `..;` or `%2f`. */
const PLAIN_SEGMENTS = /^(?:\/[\w~-][\w.~-]*)*\/?$/;

/**
 * Whether this caller may change a URL and keep the credentials that it was given. A portal token may only lengthen the
 * path, because on a shared host another path or query can be the customer's own.
 */
export function keepsCredentials({ portal }: Caller, from: string, to: string): boolean {
  if (!isSameHost(from, to)) return false;
  if (!portal || from === to) return true;
  const [before, after] = [URL.parse(from), URL.parse(to)];
  if (!before || before.search !== after?.search) return false;
  const folder = before.pathname.replace(/\/$/, '');
  return after.pathname.startsWith(folder) && PLAIN_SEGMENTS.test(after.pathname.slice(folder.length));
}

const requiredAgain = (field: string, urlField: string) =>
  new Refusal('invalid', `${field}: is required again, because ${urlField} leads somewhere else.`);

/** Checks the `auth` and `tls` that a webhook is given, and says what is then sealed with it. */
@Injectable()
export class AccessRules {
  private readonly egress: Egress;

  constructor(private readonly settings: Settings) {
    this.egress = new Egress({ allowedNetworks: settings.values.allowed_networks });
  }

  /**
   * `isMoving` says that the webhook's `url` does not keep its credentials. Someone who may change a webhook, but does not know its
   * credentials, must not be able to send them elsewhere.
   */
  resolve(
    caller: Caller,
    { auth, tls: givenTls }: AccessChange,
    old: EndpointAccess = {},
    isMoving = false,
  ): EndpointAccess {
    const tls = givenTls && !givenTls.cert && !givenTls.ca ? undefined : givenTls;
    if (isMoving && old.auth && auth === undefined) throw requiredAgain('auth', 'url');
    if (isMoving && old.tls && tls === undefined) throw requiredAgain('tls', 'url');
    return {
      auth: auth === undefined ? old.auth : auth ? this.resolveAuth(caller, auth, old.auth, isMoving) : undefined,
      tls: tls === undefined ? old.tls : tls ? withExpiry(tls) : undefined,
    };
  }

  private resolveAuth(
    caller: Caller,
    given: NonNullable<AccessChange['auth']>,
    old: OAuth2 | undefined,
    isMoving: boolean,
  ): OAuth2 {
    const { isOperator } = caller;
    const isKept = old?.token_url === given.token_url;
    const objection =
      !isKept && this.egress.objection(given.token_url, isOperator && this.settings.values.operator_loopback);
    if (objection) throw new Refusal('invalid', `auth.token_url: ${objection}`);
    if (old && !given.client_secret) {
      if (isMoving) throw requiredAgain('auth.client_secret', 'url');
      if (!keepsCredentials(caller, old.token_url, given.token_url))
        throw requiredAgain('auth.client_secret', 'token_url');
    }
    const client_secret = given.client_secret ?? old?.client_secret;
    if (!client_secret) throw new Refusal('invalid', 'auth.client_secret: is required');
    return {
      ...given,
      client_secret,
      scope: given.scope ?? undefined,
      by_operator: isKept ? old.by_operator : isOperator,
    };
  }
}

function withExpiry({ cert, key, ca }: NonNullable<AccessChange['tls']>): EndpointAccess['tls'] {
  return { cert, key, ca, cert_expires_at: cert && new Date(new X509Certificate(cert).validTo).toISOString() };
}

/** Refuses `auth` and `tls` where they would have no effect. */
export function checkAccess(
  { url, destination }: Pick<Webhook, 'url' | 'destination'>,
  { auth, tls, headers }: Credentials,
): void {
  if (destination && auth)
    throw new Refusal('invalid', 'auth: applies only to a url. With a destination, set it to null.');
  if (destination?.type === 'kafka' || destination?.type === 'rabbitmq') {
    const hasTls = destination.type === 'kafka' ? destination.tls : /^amqps:/i.test(url);
    if (tls && !hasTls) throw new Refusal('invalid', 'tls: needs a destination that uses TLS.');
    return;
  }
  if (auth && Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')) {
    throw new Refusal('invalid', 'headers: auth sets Authorization, so use only one of them.');
  }
  if (tls && ![url, auth?.token_url].some((it) => it && /^https:/i.test(it))) {
    throw new Refusal('invalid', 'tls: needs an https: url.');
  }
}

export function presentAccess({ auth, tls }: EndpointAccess): AccessView {
  return {
    auth: auth
      ? { type: auth.type, token_url: auth.token_url, client_id: auth.client_id, scope: auth.scope ?? null }
      : null,
    tls: tls ? { cert_expires_at: tls.cert_expires_at ?? null, has_ca: tls.ca !== undefined } : null,
  };
}
