import type { Item, Profile } from '@postern/sdk';
import { connect, type GlobalOptions } from '../connection';
import { Failure } from '../failure';
import { type ListOptions, printList } from '../terminal/listing';
import { report } from '../terminal/output';
import { secretLines } from './secrets';
import { accessOf, type AccessOptions } from './webhook-access';
import { addressOf } from './webhook-address';

type Webhook = Item<'GET /v1/webhooks'>;

interface WebhookOptions extends GlobalOptions, AccessOptions {
  destination?: string;
  name?: string;
  events?: string[];
  profile?: Profile;
  retry?: number[];
  timeout?: number;
  ordered?: boolean;
  body?: Webhook['body'];
  headerPrefix?: string;
  mailContent?: Webhook['mail_content'];
  filter?: string;
  transform?: string;
}

const api = (options: GlobalOptions) => connect(options).client;

const settingsOf = (options: WebhookOptions) => ({
  name: options.name,
  event_types: options.events,
  profile: options.profile,
  retry_schedule: options.retry,
  timeout_seconds: options.timeout,
  ordered: options.ordered,
  body: options.body,
  header_prefix: options.headerPrefix,
  mail_content: options.mailContent,
  filter: options.filter,
  transform: options.transform,
  ...accessOf(options),
});

export function listWebhooks(options: GlobalOptions & ListOptions): Promise<void> {
  return printList(
    api(options).list('GET /v1/webhooks'),
    options,
    {
      ID: (it) => it.id,
      STATE: (it) => (it.paused ? 'paused' : it.unhealthy_since ? 'unhealthy' : 'active'),
      PROFILE: (it) => it.profile,
      URL: (it) => it.url,
      EVENTS: (it) => it.event_types.join() + (it.all_tenants ? ' of all tenants' : ''),
      NAME: (it) => it.name,
    },
    'There are no webhooks. See `postern webhooks create --help`.',
  );
}

export async function createWebhook(
  typed: string | undefined,
  options: WebhookOptions & { secret?: string; allTenants?: boolean },
): Promise<void> {
  const address = await addressOf(typed, options.destination);
  const body = { ...address, ...settingsOf(options), secret: options.secret, all_tenants: options.allTenants };
  const webhook = await api(options).request('POST /v1/webhooks', { body });
  report(options, webhook, `Created webhook ${webhook.id}`, ...secretLines(webhook));
}

export async function updateWebhook(id: string, typed: string | undefined, options: WebhookOptions): Promise<void> {
  const isMoving = (typed ?? options.destination) !== undefined;
  const address = isMoving ? { destination: null, ...(await addressOf(typed, options.destination)) } : {};
  const body = { ...address, ...settingsOf(options) };
  if (JSON.stringify(body) === '{}') throw new Failure('Name what to change. See `postern webhooks update --help`.');
  const webhook = await api(options).request('PATCH /v1/webhooks/{id}', { params: { id }, body });
  report(options, webhook, `Changed webhook ${id}`, ...secretLines(webhook));
}

export const pauseCommand = (action: 'pause' | 'resume') => async (id: string, options: GlobalOptions) => {
  const webhook = await api(options).request(`POST /v1/webhooks/{id}/${action}`, { params: { id } });
  report(options, webhook, `${webhook.paused ? 'Paused' : 'Resumed'} ${id}`);
};

export async function testWebhook(id: string, options: GlobalOptions & { type?: string }): Promise<void> {
  const body = { event_type: options.type };
  const queued = await api(options).request('POST /v1/webhooks/{id}/test', { params: { id }, body });
  report(options, queued, `Queued ${queued.delivery_id}`);
}
