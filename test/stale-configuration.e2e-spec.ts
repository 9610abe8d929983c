import { EMAILS } from './system/client';
import { Link } from './system/link';
import { message } from './system/message';
import { usePostern } from './system/postern';
import type { Received } from './system/receiver';
import type { ServiceProcess } from './system/service-process';
import { until } from './system/until';

const postern = usePostern({ apps: ['admin', 'projector', 'retry-scheduler'] });
/** Each of these services has its own link to Postgres. */
const links: Record<string, Link> = {};

beforeAll(async () => {
  const url = postern.env.POSTERN_DATABASE_URL;
  const started = ['ingest', 'router', 'dispatcher'].map(async (app) => {
    links[app] = await Link.to(new URL(url).port);
    await (await postern.add(app, { POSTERN_DATABASE_URL: links[app].through(url) })).start();
  });
  await Promise.all(started);
}, 300_000);

afterEach(async () => {
  for (const link of Object.values(links)) {
    link.cut();
    link.restore();
  }
  for (const app of Object.keys(links)) await until(() => postern.process(app).isReady());
});

afterAll(() => Promise.all(Object.values(links).map((link) => link.close())));

/** A tenant whose webhook every service knows, since an event has reached it. */
async function knownTenant() {
  const tenant = await postern.tenant();
  const webhook = await tenant.webhook();
  await tenant.publish();
  await webhook.receiver.received(1);
  webhook.receiver.requests.length = 0;
  return { tenant, webhook };
}

/** Longer than any wait for Postgres after which a service might go on without it. */
async function isWaiting({ url }: ServiceProcess) {
  const metrics = await fetch(`${url}/metrics`, { headers: postern.operator.headers });
  return Number(/^postern_oldest_unfinished_seconds\S* (\S+)/m.exec(await metrics.text())?.[1]) > 6;
}

/** Waits until the service has read something and holds it unfinished for a while, or has finished all. */
async function waitingOrDone(app: string, topic: string) {
  let isDone = false;
  const done = postern.caughtUp(`postern.${app}`, topic).then(() => (isDone = true));
  await until(async () => isDone || (await isWaiting(postern.process(app))));
  return { done };
}

test.each(['cut', 'blackHole'] as const)(
  'with the router off Postgres (%s), an event reaches a new webhook and not one that unsubscribed',
  async (fault) => {
    const { tenant, webhook: old } = await knownTenant();
    links.router[fault]();
    await tenant.ok('PATCH', `/v1/webhooks/${old.id}`, { event_types: [] });
    const added = await tenant.webhook();
    const id = await tenant.publish();
    const { done } = await waitingOrDone('router', 'postern.accepted');

    links.router.cut();
    links.router.restore();
    expect((await added.receiver.received(1))[0].json.event_id).toBe(id);
    await done;
    await postern.settled();
    expect(old.receiver.requests).toEqual([]);
  },
);

test("with the router off Postgres, a tenant whose configuration is unchanged does not wait for another's", async () => {
  const [{ tenant, webhook }, other] = [await knownTenant(), await knownTenant()];
  links.router.cut();
  await other.tenant.webhook();
  const id = await tenant.publish();
  expect((await webhook.receiver.received(1))[0].json.event_id).toBe(id);
});

test('mail is routed by the routes that existed when it was accepted', async () => {
  const { tenant } = await knownTenant();
  // The router's own queries work. Only its look at the configuration fails.
  await postern.sql(`
    CREATE ROLE limited LOGIN PASSWORD 'limited';
    GRANT ALL ON SCHEMA public TO limited;
    GRANT ALL ON ALL TABLES IN SCHEMA public TO limited`);
  const url = Object.assign(new URL(postern.env.POSTERN_DATABASE_URL), { username: 'limited', password: 'limited' });
  await postern.process('router').stop();
  const router = await (await postern.add('router', { POSTERN_DATABASE_URL: url.href })).start();
  await postern.sql('REVOKE SELECT ON config_changes FROM limited');

  const mailbox = await tenant.mailbox();
  const { id } = await postern.sendMail(`support@${tenant.domain}`, message());
  const isRouted = async () => (await postern.sql('SELECT FROM emails WHERE id = $1', [id])).length > 0;
  await until(async () => (await isRouted()) || isWaiting(router));
  await postern.sql('GRANT SELECT ON config_changes TO limited');
  expect((await mailbox.receiver.received(1))[0].json.data.email.id).toBe(id);
  await router.stop();
  await postern.process('router').start();
});

test('with ingest off Postgres, a revoked key stops working, and the keys of other tenants go on', async () => {
  // Ingest has loaded all of the other's changes by the time that it knows the later tenant's key.
  const [other, { tenant }] = [await knownTenant(), await knownTenant()];
  const [key] = (await tenant.get('/v1/api-keys')).data;
  links.ingest.cut();
  await tenant.operator.ok('DELETE', `/v1/api-keys/${key.id}`);
  const publish = () => tenant.call('POST', '/v1/events', { event_type: 'order.paid', data: {} });
  await until(async () => (await publish()).status === 503);
  await other.tenant.publish();

  links.ingest.restore();
  await until(async () => (await publish()).status === 401);
});

test('with the dispatcher off Postgres, a pause stops the retries', async () => {
  const tenant = await postern.tenant();
  const webhook = await tenant.webhook({ retry_schedule: [4] }, () => 500);
  await tenant.publish();
  await webhook.receiver.received(1);
  links.dispatcher.cut();
  await tenant.post(`/v1/webhooks/${webhook.id}/pause`);
  await retryIsBack(webhook.receiver.requests[0]);
  await waitingOrDone('dispatcher', 'postern.deliveries');

  links.dispatcher.restore();
  await tenant.deliveries('status=held');
  expect(webhook.receiver.requests).toHaveLength(1);
});

test('with the dispatcher off Postgres, the retry of an erased email is not sent', async () => {
  const tenant = await postern.tenant();
  const mailbox = await tenant.mailbox(undefined, { retry_schedule: [4] }, () => 500);
  const { id } = await postern.sendMail(`support@${tenant.domain}`, message());
  await mailbox.receiver.received(1);
  links.dispatcher.cut();
  await tenant.ok('DELETE', `${EMAILS}/${id}`);
  await retryIsBack(mailbox.receiver.requests[0]);
  const { done } = await waitingOrDone('dispatcher', 'postern.deliveries');

  links.dispatcher.restore();
  await done;
  await tenant.deliveries('status=cancelled');
  expect(mailbox.receiver.requests).toHaveLength(1);
});

/** Waits until a retry that was due within four seconds has left its tier. */
async function retryIsBack({ at }: Received) {
  await until(() => Date.now() > at + 4400);
  await postern.caughtUp('postern.retry-scheduler', 'postern.retry.1s');
}
