import { once } from 'node:events';
import { connect } from 'node:net';
import { createHttpServer } from './http-server';
import { OpenConnections } from './open-connections';

jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate', 'setTimeout', 'clearTimeout'] });

let [fastify, accepted] = [undefined, {}];

beforeEach(async () => {
  accepted = {};
  fastify = createHttpServer(15, new OpenConnections(3)).getInstance();
  fastify.keyChecks.all = (_access, { headers }) => ({ tenantId: headers.tenant });
  fastify.get('/quick', { config: { access: 'read' } }, () => 'ok');
  fastify.get('/long', { config: { access: 'read' } }, (_request, reply) => reply.hijack().raw.flushHeaders());
  await fastify.listen({ host: '127.0.0.1', port: 0 });
});
afterEach(async () => {
  fastify.server.closeAllConnections();
  await fastify.close();
});

async function open(name: string) {
  const socket = connect(fastify.server.address().port, '127.0.0.1').on('error', () => undefined);
  [accepted[name]] = await once(fastify.server, 'connection');
  return socket;
}

async function call(socket, path: string, tenant = 'a') {
  socket.write(`GET ${path} HTTP/1.1\r\nhost: a\r\ntenant: ${tenant}\r\n\r\n`);
  expect(String(await once(socket, 'data'))).toContain('200 OK');
}

const closed = () => Object.keys(accepted).filter((name) => accepted[name].destroyed);

test('at the limit, the longest idle connection gives way, and one with a call under way stays', async () => {
  await call(await open('polling'), '/long');
  const [usedLast, usedFirst] = [await open('used last'), await open('used first')];
  for (const socket of [usedFirst, usedLast]) {
    await call(socket, '/quick');
    jest.advanceTimersByTime(5000);
  }
  await call(await open('new'), '/quick');
  expect(closed()).toEqual(['used first']);
});

test('if none is idle, the tenant with the most connections loses its oldest', async () => {
  await call(await open('quiet'), '/long', 'quiet');
  for (const name of ['busy 1', 'busy 2']) await call(await open(name), '/long', 'busy');
  await call(await open('new'), '/quick', 'quiet');
  expect(closed()).toEqual(['busy 1']);
});

test('a flood of connections that send nothing takes the room of no call', async () => {
  await call(await open('polling'), '/long');
  for (const name of ['1', '2', '3', '4']) await open(name);
  expect(closed()).toEqual(['1', '2']);
});

test('a connection that has closed gives its room back', async () => {
  for (const name of ['first', 'second']) await open(name);
  (await open('gone')).destroy();
  await once(accepted.gone, 'close');
  await open('new');
  expect(closed()).toEqual(['gone']);
});
