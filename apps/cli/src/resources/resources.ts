import type { Item } from '@postern/sdk';
import { connect, type GlobalOptions } from '../connection';
import { Failure } from '../failure';
import { type ListOptions, printList } from '../terminal/listing';
import { report } from '../terminal/output';

type Route = Item<'GET /v1/transactional/inbound/routes'>;
type Listing = GlobalOptions & ListOptions;

export const PATHS = {
  webhooks: '/v1/webhooks',
  routes: '/v1/transactional/inbound/routes',
  sources: '/v1/sources',
  domains: '/v1/domains',
  keys: '/v1/api-keys',
  tenants: '/v1/tenants',
} as const;

const api = (options: GlobalOptions) => connect(options).client;
const none = (group: string) => `There are no ${group}. See \`postern ${group} create --help\`.`;
const ID = ({ id }: { id: string }) => id;
const NAME = ({ name }: { name: string | null }) => name;

export const deleteCommand = (group: keyof typeof PATHS) => async (id: string, options: GlobalOptions) => {
  await api(options).request(`DELETE ${PATHS[group]}/{id}`, { params: { id } });
  report(options, { id, deleted: true }, `Deleted ${id}`);
};

export function listRoutes(options: Listing): Promise<void> {
  return printList(
    api(options).list('GET /v1/transactional/inbound/routes'),
    options,
    {
      ID,
      PRIORITY: (route) => route.priority,
      RECIPIENT: ({ match: { recipient } }) => (typeof recipient === 'string' ? recipient : `/${recipient.regex}/`),
      ACTIONS: ({ actions }) => actions.map((action) => Object.values(action).join(' ')).join(', '),
      NAME,
    },
    none('routes'),
  );
}

export async function createRoute(
  recipient: string,
  options: GlobalOptions & {
    webhook?: string[];
    block?: boolean;
    dmarc?: Route['match']['dmarc'];
    name?: string;
    sender?: string;
    subject?: string;
  },
): Promise<void> {
  const { name = recipient, sender, subject, dmarc, webhook = [], block } = options;
  const actions: Route['actions'] = webhook.map((webhook_id) => ({ type: 'webhook', webhook_id }));
  if (block) actions.push({ type: 'block' });
  if (actions.length === 0) throw new Failure('Say where the mail goes with --webhook, or give --block.');
  const body = { name, match: { recipient, sender, subject, dmarc }, actions };
  const route = await api(options).request('POST /v1/transactional/inbound/routes', { body });
  report(options, route, `Created route ${route.id}`);
}

export function listDomains(options: Listing): Promise<void> {
  const VERIFIED = ({ verified }: Item<'GET /v1/domains'>) => (verified ? 'yes' : 'no');
  return printList(api(options).list('GET /v1/domains'), options, { ID, VERIFIED, NAME }, none('domains'));
}

export async function createDomain(name: string, options: GlobalOptions): Promise<void> {
  const domain = await api(options).request('POST /v1/domains', { body: { name } });
  const { id, verified, verification } = domain;
  const proof = [
    `Prove it with a TXT record ${verification.name} that holds ${verification.value}`,
    `Then run: postern domains verify ${id}`,
  ];
  report(options, domain, `Created domain ${id}`, ...(verified ? [] : proof));
}

export async function verifyDomain(id: string, options: GlobalOptions): Promise<void> {
  const domain = await api(options).request('POST /v1/domains/{id}/verify', { params: { id } });
  report(options, domain, `${domain.name} is verified`);
}

export function listKeys(options: Listing): Promise<void> {
  return printList(
    api(options).list('GET /v1/api-keys'),
    options,
    {
      ID,
      KEY: (key) => `...${key.hint}`,
      SCOPES: (key) => key.scopes.join(),
      TENANTS: (key) => (key.all_tenants ? 'all' : 'this'),
      NAME,
    },
    none('keys'),
  );
}

export async function createKey(
  name: string,
  options: GlobalOptions & { scopes?: Item<'GET /v1/api-keys'>['scopes']; allTenants?: boolean },
): Promise<void> {
  const key = await api(options).request('POST /v1/api-keys', {
    body: { name, scopes: options.scopes, all_tenants: options.allTenants },
  });
  report(options, key, `Created key ${key.id}`, `The key, shown this once: ${key.key}`);
}

export async function rotateKey(id: string, options: GlobalOptions): Promise<void> {
  const key = await api(options).request('POST /v1/api-keys/{id}/rotate', { params: { id } });
  report(options, key, `Rotated key ${key.id}`, `The key, shown this once: ${key.key}`);
}
