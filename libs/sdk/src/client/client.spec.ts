import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { ApiError, Client } from './client';
import { waitAfter } from './retries';

const event = { event_type: 'order.paid', data: { id: 9007199254740993n } };

/** Each request takes the next of these. When none is left, it succeeds. */
let faults: (number | 'reset' | 'cut' | 'silence')[];
let seen: { key?: string; body: string }[];
let retryAfter: string;
let url: string;

const server = createServer(async (request, response) => {
  seen.push({ key: request.headers['idempotency-key'], body: await text(request) });
  const fault = faults.shift() ?? 200;
  const headers = { 'content-type': 'application/json', 'retry-after': retryAfter };
  if (fault === 'silence') return;
  if (fault === 'reset') request.socket.destroy();
  else if (fault === 'cut') response.writeHead(200, headers).write('{', () => request.socket.destroy());
  else response.writeHead(fault, headers).end('{"event_id":"evt_1","data":{"id":9007199254740993}}');
});
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${server.address().port}`;
});
beforeEach(() => ([faults, seen, retryAfter] = [[], [], '0']));
afterAll(() => server.close().closeAllConnections());

test('publishes again under one key, and takes a new key for the next event', async () => {
  const client = new Client({ url });
  faults = ['cut', 503];
  expect([await client.publish(event), await client.publish(event)]).toEqual(['evt_1', 'evt_1']);
  const first = { key: seen[0].key, body: '{"event_type":"order.paid","data":{"id":9007199254740993}}' };
  expect(seen.slice(0, 3)).toEqual([first, first, first]);
  expect(new Set(seen.map(({ key }) => key)).size).toBe(2);
});

test.each(['', ' '])('refuses the tenant %j, which would mean the default one', (tenantId) => {
  expect(() => new Client({ url, tenantId })).toThrow('tenantId: is not an id.');
});

test("leaves the caller's own key alone, wherever it stands", async () => {
  const client = new Client({ url });
  await client.request('POST /v1/events', { headers: { 'Idempotency-Key': 'mine' }, body: event });
  await client.publish({ ...event, idempotency_key: 'mine' });
  await client.request('POST /v1/events', { json: '{"idempotency_key":"mine"}' });
  expect(seen.map(({ key }) => key)).toEqual(['mine', undefined, undefined]);
});

test('reads again, and keeps big integers', async () => {
  faults = ['reset'];
  expect((await new Client({ url }).request('GET /v1/events/{id}', { params: { id: 'a' } })).data).toEqual(event.data);
});

test('gives up after its retries, or at once if the wait would pass its time limit', async () => {
  faults = [503, 502, 429];
  await expect(new Client({ url, retries: 1 }).publish(event)).rejects.toMatchObject({ status: 502 });
  retryAfter = '31';
  await expect(new Client({ url }).publish(event)).rejects.toMatchObject({ status: 429, retryAfterSeconds: 31 });
  expect(seen).toHaveLength(3);
});

test('does not repeat a call that may have been carried out and has no key', async () => {
  faults = [429, 503];
  const deleting = new Client({ url }).request('DELETE /v1/webhooks/{id}', { params: { id: 'a' } });
  await expect(deleting).rejects.toMatchObject({ status: 503 });
  expect(seen).toHaveLength(2);
});

test('stops when the caller aborts', async () => {
  const stopping = new AbortController();
  [faults, retryAfter] = [[503], '600'];
  server.once('request', (_, response) => response.once('close', () => setImmediate(() => stopping.abort())));
  const reading = new Client({ url, timeoutMs: 1e6 }).request('GET /v1/me', { signal: stopping.signal });
  await expect(reading).rejects.toThrow();
  expect(seen).toHaveLength(1);
});

test('throws a TimeoutError when no answer comes', async () => {
  faults = ['silence'];
  await expect(new Client({ url, timeoutMs: 50 }).publish(event)).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('waits longer each time, at least as long as it is asked to, and not at all for a refusal', () => {
  const waits = (random) => [1, 2, 3, 9].map((tries) => waitAfter(new TypeError(), tries, true, random));
  expect([waits(0), waits(1)]).toEqual([
    [500, 1000, 2000, 8000],
    [250, 500, 1000, 4000],
  ]);
  expect(waitAfter(new ApiError(503, '', undefined, 5), 1, true, 0)).toBe(5000);
  for (const status of [401, 404, 409, 422]) expect(waitAfter(new ApiError(status, ''), 1, true, 0)).toBeUndefined();
});
