import { once } from 'node:events';
import { connect } from 'node:net';
import { createHttpServer } from './http-server';
import { OpenConnections } from './open-connections';

jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate', 'setTimeout', 'clearTimeout'] });

let [fastify, accepted] = [undefined, {}];

beforeEach(async () => {
  accepted = {};
  fastify = createHttpServer(15, new OpenConnections(3, 200_000)).getInstance();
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

/** Resolves when the server has read it all. */
async function write(name: string, socket, text: string) {
  const total = accepted[name].bytesRead + text.length;
  socket.write(text);
  while (accepted[name].bytesRead < total) await new Promise(setImmediate);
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

describe('at the limit of memory', () => {
  const headersOf = (path: string, bytes: number) =>
    `GET ${path} HTTP/1.1\r\nhost: a\r\ntenant: heavy\r\nx: ${'x'.repeat(bytes)}`;

  test.each([
    ['unfinished headers', headersOf('/quick', 120_000)],
    ['unfinished headers after a request', `${headersOf('/quick', 1)}\r\n\r\n${headersOf('/quick', 30_000)}`],
    ['long headers on a call under way', `${headersOf('/long', 120_000)}\r\n\r\n`],
    ['pipelined requests', `${headersOf('/long', 10_000)}\r\n\r\n`.repeat(4)],
  ])('the oldest connection with %s gives way, and an ordinary request is finished', async (_name, text) => {
    const quiet = await open('quiet');
    await write('quiet', quiet, 'GET /quick HTTP/1.1\r\nhost: a\r\n');
    for (const name of ['first', 'second']) await write(name, await open(name), text);
    jest.advanceTimersByTime(1000);
    expect(closed()).toEqual(['first']);
    quiet.write('\r\n');
    expect(String(await once(quiet, 'data'))).toContain('200 OK');
  });

  test('headers no longer count once their request has ended', async () => {
    for (const name of ['first', 'second', 'third']) {
      const socket = await open(name);
      await write(name, socket, headersOf('/quick', 120_000));
      jest.advanceTimersByTime(1000);
      socket.write('\r\n\r\n');
      await once(socket, 'data');
      jest.advanceTimersByTime(2000);
    }
    expect(closed()).toEqual([]);
  });

  test('the tenant that holds most gives way, even if another has the largest connection', () => {
    const [connections, names] = [new OpenConnections(10, 100), []];
    const hold = (name: string, tenantId: string, bytes: number) => {
      const connection = { idleSince: Infinity, tenantId, close: () => names.push(name) };
      connections.add(connection);
      connections.weigh(connection, bytes);
      return connection;
    };
    const gone = hold('gone', 'quiet', 90);
    connections.delete(gone);
    connections.weigh(gone, 90);
    for (const name of ['busy 1', 'busy 2', 'busy 3']) hold(name, 'busy', 25);
    hold('quiet', 'quiet', 40);
    expect(names).toEqual(['busy 1']);
  });
});
