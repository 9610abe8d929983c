import { Injectable } from '@nestjs/common';
import { type Caller, hashKey, POLL_TOKEN_PREFIX, seedOf } from '@postern/api';
import type { WebhookRow } from '@postern/database';
import {
  type DestinationInput,
  type DestinationLogin,
  type DestinationSettings,
  parseAmqpUrl,
  Refusal,
  regionOf,
} from '@postern/domain';
import { Egress, SocketEgress } from '@postern/egress';
import { Settings } from '@postern/runtime';
import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';

type Columns = Pick<WebhookRow, 'url' | 'url_by_operator' | 'destination' | 'poll_token_hash'>;

/** Where a webhook delivers to. `poll_token` is set only when it is new. */
export interface Address {
  columns: Columns;
  login?: DestinationLogin;
  poll_token?: string;
}

const invalid = (field: string, problem: string) => new Refusal('invalid', `${field}: ${problem}`);

/** It comes from the call's seed, so that a repeat gets the same one. The hash keeps it apart from the signing secret. */
export function newPollToken(caller: Caller): { poll_token: string; poll_token_hash: string } {
  const poll_token =
    POLL_TOKEN_PREFIX + hash('sha256', `poll ${seedOf(caller).secret(32).toString('hex')}`, 'base64url');
  return { poll_token, poll_token_hash: hashKey(poll_token) };
}

/** Checks the `url` or `destination` that a webhook is given, and splits it into what is shown and what is sealed. */
@Injectable()
export class DestinationRules {
  private readonly http: Egress;
  private readonly sockets: SocketEgress;

  constructor(private readonly settings: Settings) {
    const options = { allowedNetworks: settings.values.allowed_networks };
    [this.http, this.sockets] = [new Egress(options), new SocketEgress(options)];
  }

  /** A `url` that repeats the present one is no change, so that a form can send back what it was shown. */
  resolve(caller: Caller, input: { url?: string; destination?: DestinationInput | null }, old?: Address): Address {
    const { url, destination } = input;
    const isNewUrl = url !== undefined && url !== old?.columns.url;
    if (destination && isNewUrl) throw invalid('destination', 'takes the place of url. Give only one of them.');
    if (destination) return this.resolveDestination(caller, destination, old);
    if (old?.columns.destination && destination === undefined && isNewUrl) {
      throw invalid('url', 'this webhook has a destination. Change that, or set it to null to deliver to a URL.');
    }
    if (old && !isNewUrl && (destination === undefined || !old.columns.destination)) return old;
    if (url === undefined) throw invalid('url', 'is required, unless there is a destination');
    const objection = this.http.objection(url, this.mayUseLoopback(caller));
    if (objection) throw invalid('url', objection);
    return { columns: { url, url_by_operator: caller.isOperator, destination: null, poll_token_hash: null } };
  }

  private resolveDestination(caller: Caller, input: DestinationInput, old?: Address): Address {
    const { destination, ...given } = split(input);
    const login = loginOf(destination, given, old);
    this.checkLogin(destination, login);
    if (old && isDeepStrictEqual(destination, old.columns.destination)) return { columns: old.columns, login };
    // The login may be the platform's, and open other customers' topics and queues on the same host.
    if (caller.portal && login && login === old?.login) {
      const [username, password] = loginFieldsOf(destination);
      throw invalid(`destination.${password}`, `is required again, with ${username}, when the destination changes`);
    }
    this.checkHosts(destination, this.mayUseLoopback(caller));
    const { poll_token, poll_token_hash = null } = destination.type === 'poll' ? newPollToken(caller) : {};
    const columns = { url: urlOf(destination), url_by_operator: caller.isOperator, destination, poll_token_hash };
    return { columns, login, poll_token };
  }

  private checkLogin(destination: DestinationSettings, login: DestinationLogin | undefined): void {
    if (login || destination.type === 'poll') return;
    const [username, password] = loginFieldsOf(destination);
    if (destination.type !== 'kafka' || destination.sasl_mechanism) {
      throw invalid(`destination.${username}`, `is required, and so is ${password}`);
    }
    // Where Postern's own Kafka asks for no login, these topics would let a tenant write in any other's name.
    const prefix = `${this.settings.values.kafka_prefix}.`;
    if (destination.topic.startsWith(prefix)) {
      throw invalid(
        'destination.topic',
        `starts with ${prefix} as Postern's own do, so it needs a username and password.`,
      );
    }
  }

  private checkHosts(destination: DestinationSettings, loopback: boolean): void {
    const refuse = (field: string, objection: string | undefined) => {
      if (objection) throw invalid(`destination.${field}`, objection);
    };
    if (destination.type === 'kafka') {
      for (const [index, address] of destination.brokers.entries()) {
        refuse(`brokers[${index}]`, this.sockets.objection({ address, secure: destination.tls, loopback }));
      }
    } else if (destination.type === 'rabbitmq') {
      const { address, tls } = parseAmqpUrl(destination.url);
      refuse('url', this.sockets.objection({ address, secure: tls, loopback }));
    } else if (destination.type === 'sqs') {
      refuse('queue_url', this.http.objection(destination.queue_url, loopback));
      if (!regionOf(destination)) refuse('region', 'is required, since queue_url does not name one');
    }
  }

  private mayUseLoopback({ isOperator }: Caller): boolean {
    return isOperator && this.settings.values.operator_loopback;
  }
}

/** Null asks for no login, and undefined for the one that is stored. */
type GivenLogin = Partial<Record<keyof DestinationLogin, string | null>>;

function split(input: DestinationInput): GivenLogin & { destination: DestinationSettings } {
  if (input.type === 'poll') return { destination: input };
  if (input.type === 'sqs') {
    const { access_key_id: username, secret_access_key: password, ...destination } = input;
    return { destination, username, password };
  }
  const { username, password, ...destination } = input;
  if (destination.type === 'kafka') return { destination, username, password };
  const inUrl = parseAmqpUrl(destination.url);
  return {
    destination: { ...destination, url: Object.assign(new URL(destination.url), { username: '', password: '' }).href },
    username: username ?? (inUrl.username || undefined),
    password: password ?? (inUrl.password || undefined),
  };
}

/** A stored login goes only where it went before, or whoever may change a webhook could have it sent to them. */
function loginOf(destination: DestinationSettings, { username, password }: GivenLogin, old?: Address) {
  const [usernameField, passwordField] = loginFieldsOf(destination);
  if (username && password) return { username, password };
  if (username) throw invalid(`destination.${passwordField}`, `is required with ${usernameField}`);
  if (password) throw invalid(`destination.${usernameField}`, `is required with ${passwordField}`);
  const before = old?.columns.destination;
  if (username === null || password === null || !old?.login || before?.type !== destination.type) return undefined;
  if (hostsOf(destination).every((host) => hostsOf(before).includes(host))) return old.login;
  throw invalid(
    `destination.${passwordField}`,
    `is required again, with ${usernameField}, when the host or TLS changes`,
  );
}

const loginFieldsOf = ({ type }: DestinationSettings) =>
  type === 'sqs' ? (['access_key_id', 'secret_access_key'] as const) : (['username', 'password'] as const);

/** Each host that a destination names, with its port and whether it has TLS. */
function hostsOf(destination: DestinationSettings): string[] {
  if (destination.type === 'poll') return [];
  if (destination.type === 'sqs') return [new URL(destination.queue_url).origin];
  if (destination.type === 'kafka')
    return destination.brokers.map((host) => `${host.toLowerCase()} ${destination.tls}`);
  const { address, tls } = parseAmqpUrl(destination.url);
  return [`${address.toLowerCase()} ${tls}`];
}

/** What the webhook shows as its `url`. */
function urlOf(destination: DestinationSettings): string {
  if (destination.type === 'poll') return 'poll:';
  if (destination.type === 'kafka') return `kafka://${destination.brokers.join()}/${destination.topic}`;
  return destination.type === 'sqs' ? destination.queue_url : destination.url;
}
