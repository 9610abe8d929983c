import { ALL_TENANTS } from '@postern/domain';
import { BatchWorker } from '@postern/kafka';
import { EventRouter } from './event-router';

const never = () => new Promise(() => undefined);
const settled = () => new Promise(setImmediate);

/** Routes one batch while Postgres never answers. Kafka then shows that the tenant `changed` has a new configuration. */
async function routedOf(events, changed?) {
  const finished = [];
  let known;
  const catalog = {
    tenants: { get: (id) => (id === 'unknown' ? undefined : {}) },
    learnOfChanges: async () => void (known = changed),
    isStale: (id) => id === known,
    demandFresh: never,
  };
  const router = new EventRouter(catalog, { claim: never }, { claimTokens: never }, {});
  router.fanOut = () => 0;
  const partition = {
    topic: { tenantOf: ({ tenant_id }) => tenant_id },
    signal: new AbortController().signal,
    isOwned: () => true,
    reserve: async () => () => undefined,
    finish: ({ item }) => finished.push(item.tenant_id),
  };
  const worker = new BatchWorker(partition, (...batch) => router.route(...batch));
  worker.take(events.map((event, position) => ({ position, item: { type: 'a.b', body: Buffer.of(), ...event } })));
  await settled();
  return finished;
}

test.each([
  { name: 'an idempotency key', event: { nonce: 'n' } },
  { name: 'a token to check', event: { unchecked_token: { id: 't', digest: 'd' } } },
  { name: 'an unknown tenant', event: { tenant_id: 'unknown' } },
  { name: 'a change of its configuration', changed: 'waiting' },
  { name: "a change of the operator's webhooks", event: { type: 'webhook.unhealthy' }, changed: ALL_TENANTS },
])('where Postgres is silent, the others in a batch do not wait for $name', async ({ event, changed }) => {
  const waiting = { tenant_id: 'waiting', ...event };
  const events = [{ tenant_id: 'first' }, waiting, { tenant_id: waiting.tenant_id }, { tenant_id: 'last' }];
  expect(await routedOf(events, changed)).toEqual(['first', 'last']);
});
