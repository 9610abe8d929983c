import { Client as Postgres } from 'pg';
import { ROUTES } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();

const problem = (status, detail) => ({ status, detail: expect.stringContaining(detail) });

test('errors are problems that name the field', async () => {
  const tenant = await postern.tenant();
  const answer = await tenant.call('POST', '/v1/webhooks', { url: 'https://example.test/', timeout: 5 });
  expect(answer.headers.get('content-type')).toMatch(/^application\/problem\+json/);
  expect(answer.body).toMatchObject({
    type: 'about:blank',
    title: 'Unprocessable Entity',
    ...problem(422, 'timeout_seconds'),
  });

  const refusal = async (...call) => (await tenant.call(...call)).body;
  const { id } = await tenant.webhook();
  expect(await refusal('POST', '/v1/webhooks', {})).toMatchObject(problem(422, 'url: is required'));
  expect(await refusal('POST', '/v1/webhooks', { url: 'http://example.test/' })).toMatchObject(problem(422, 'https'));
  expect(await refusal('POST', '/v1/api-keys', { name: 'a\0' })).toMatchObject(problem(422, 'name: must not contain'));
  expect(await refusal('POST', `/v1/webhooks/${id}/pause`, { until: 1 })).toMatchObject(
    problem(422, 'unknown field "until"'),
  );
  expect(await refusal('POST', ROUTES, { name: 'a', match: {}, actions: [] })).toMatchObject(
    problem(422, 'match.recipient: is required'),
  );
  const route = { name: 'a', match: { recipient: '*' }, actions: [{ type: 'webhook', webhook_id: 'none' }] };
  expect(await refusal('POST', ROUTES, route)).toMatchObject(problem(422, 'actions[0].webhook_id'));
  expect(await refusal('GET', '/v1/deliveries?limit=251')).toMatchObject(problem(422, 'limit'));
  expect(await refusal('GET', '/v1/deliveries?cursor=x')).toMatchObject(problem(422, 'cursor'));
  expect(await refusal('GET', '/v1/deliveries?state=failed')).toMatchObject(problem(422, 'status'));
  expect(await refusal('GET', '/v1/webhooks/%00')).toMatchObject({ status: 404 });
  expect(await refusal('GET', '/v1/webhooks/%E0')).toMatchObject({ status: 400 });
  expect(await refusal('GET', '/v1/nothing')).toMatchObject(problem(404, '/docs'));
});

test('lists come newest first, and their pages miss nothing', async () => {
  const tenant = await postern.tenant();
  await tenant.webhook();
  // These share their time to the millisecond.
  const older = await tenant.publishMany(7);
  await tenant.deliveries('', 7);
  const newest = await tenant.publish();
  await tenant.deliveries('', 8);

  const seen = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await tenant.get(`/v1/deliveries?limit=3&cursor=${cursor}`);
    seen.push(...page.data.map(({ event_id }) => event_id));
    cursor = page.next_cursor;
  }
  expect([seen[0], seen.slice(1).sort()]).toEqual([newest, older.sort()]);
});

test('a change alters only the fields that it names', async () => {
  const tenant = await postern.tenant();
  const { secret, ...created } = await tenant.post('/v1/webhooks', {
    url: 'https://example.test/',
    rate_limit: 5,
    profile: 'standard',
    name: 'a',
  });
  expect(secret).toMatch(/^whsec_[A-Za-z0-9+/]{43}=$/);
  expect(created).toMatchObject({
    event_types: [],
    timeout_seconds: 15,
    max_concurrency: 32,
    circuit_breaker: true,
    loop_guard: null,
  });
  await tenant.ok('PATCH', `/v1/webhooks/${created.id}`, { name: 'b', rate_limit: null });
  expect(await tenant.get(`/v1/webhooks/${created.id}`)).toEqual({
    ...created,
    name: 'b',
    rate_limit: null,
    updated_at: expect.any(String),
  });
});

test('a domain is proved with a TXT record, and an unproven claim blocks nobody', async () => {
  const [squatter, owner] = [await postern.tenant(), await postern.tenant()];
  const claim = await squatter.post('/v1/domains', { name: 'bücher.test' });
  const domain = await owner.post('/v1/domains', { name: ' BÜCHER.Test. ' });
  expect(domain).toMatchObject({ name: 'xn--bcher-kva.test', verified: false });
  expect((await owner.call('POST', `/v1/domains/${domain.id}/verify`)).body).toMatchObject(
    problem(422, domain.verification.value),
  );

  postern.dns.add(domain.verification.name, 'TXT', domain.verification.value);
  expect((await squatter.call('POST', `/v1/domains/${claim.id}/verify`)).status).toBe(422);
  expect((await owner.post(`/v1/domains/${domain.id}/verify`)).verified).toBe(true);
  expect((await squatter.operator.call('POST', `/v1/domains/${claim.id}/verify`)).status).toBe(409);
  expect((await postern.operator.call('POST', '/v1/domains', { name: 'xn--bcher-kva.test' })).status).toBe(409);

  const { receiver } = await owner.mailbox('*@bücher.test');
  await postern.sendMail('a@XN--BCHER-KVA.test', message());
  await receiver.received();
  expect((await owner.get(`/v1/domains/${domain.id}/dns`)).mx).toMatchObject({
    status: 'missing',
    record: { type: 'MX' },
  });
  expect((await owner.ok('PATCH', `/v1/domains/${domain.id}`, { name: 'other.test' })).verified).toBe(false);
});

test.each(['https://example.test', 'a@example.test', 'exa mple.test', '*.example.test', '192.0.2.1', ''])(
  '%j is no domain',
  async (name) => {
    expect((await postern.operator.call('POST', '/v1/domains', { name })).body).toMatchObject(
      problem(422, 'name: must be a domain name'),
    );
  },
);

test('a revoked key stops working, and a deleted route stops taking mail', async () => {
  const tenant = await postern.tenant();
  const { route } = await tenant.mailbox();
  await tenant.ok('DELETE', `${ROUTES}/${route.id}`);
  await expect(postern.sendMail(`a@${tenant.domain}`, message())).rejects.toMatchObject({ responseCode: 550 });
  const [key] = (await tenant.get('/v1/api-keys')).data;
  await tenant.ok('DELETE', `/v1/api-keys/${key.id}`);
  expect((await tenant.call('GET', '/v1/webhooks')).status).toBe(401);
});

test('the API describes itself', async () => {
  const { url } = postern.process();
  const { paths, components } = await (await fetch(`${url}/openapi.json`)).json();
  const { $ref } = paths['/v1/domains'].post.requestBody.content['application/json'].schema;
  expect([$ref, components.schemas.DomainInput.required]).toEqual(['#/components/schemas/DomainInput', ['name']]);
  expect(await until(async () => (await fetch(`${url}/docs`)).text())).toContain('Postern API');
});

test('a breaker that opens while it is being turned off does not stay open', async () => {
  const tenant = await postern.tenant();
  const { id } = await tenant.webhook();
  const dispatcher = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await dispatcher.connect();
  await dispatcher.query(`BEGIN; SET LOCAL postern.breaker_state = 'on'`);
  await dispatcher.query('UPDATE webhooks SET unhealthy_since = now() WHERE id = $1', [id]);

  const change = tenant.ok('PATCH', `/v1/webhooks/${id}`, { circuit_breaker: false });
  const waiting = 'SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))';
  await until(async () => (await dispatcher.query(waiting)).rowCount);
  await dispatcher.query('COMMIT').finally(() => dispatcher.end());
  await change;
  expect(await tenant.get(`/v1/webhooks/${id}`)).toMatchObject({ circuit_breaker: false, unhealthy_since: null });
});
