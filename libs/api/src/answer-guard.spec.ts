import { once } from 'node:events';
import { get } from 'node:http';
import { Readable } from 'node:stream';
import { createHttpServer } from './http-server';
import { unreadAnswers } from './unread-answers';

const CHUNK = Buffer.alloc(64 * 1024);
let [fastify, sources] = [undefined, []];

jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate', 'setTimeout', 'clearTimeout'] });

beforeEach(async () => {
  sources = [];
  fastify = createHttpServer(15).getInstance();
  fastify.keyChecks.all = (_access, { headers }) => ({ tenantId: headers.tenant });
  const route = (path, answer) => fastify.get(path, { config: { access: 'read' } }, answer);
  const download = (read) => (_request, reply) => {
    const content = new Readable({ read });
    content.push('start');
    sources.push({ content, response: reply.raw });
    return content;
  };
  route(
    '/endless',
    download(function () {
      this.push(CHUNK);
    }),
  );
  route(
    '/waiting',
    download(() => undefined),
  );
  route('/text', () => 'x'.repeat(20_000_000));
  await fastify.listen({ host: '127.0.0.1', port: 0 });
});
afterEach(async () => {
  fastify.server.closeAllConnections();
  await fastify.close();
});

/** Gives the response with its body unread. */
async function call(path: string, tenant: string) {
  const request = get({ host: '127.0.0.1', port: fastify.server.address().port, path, headers: { tenant } });
  const [response] = await once(request, 'response');
  return response.on('error', () => undefined);
}

async function passSeconds(seconds: number) {
  for (let second = 0; second < seconds; second++) {
    await new Promise(setImmediate);
    jest.advanceTimersByTime(1000);
  }
}

test('a download whose client stops reading is cut off, and its source is closed', async () => {
  await call('/endless', 'stalled');
  await passSeconds(55);
  expect(sources[0].response.destroyed).toBe(false);
  await passSeconds(800);
  expect(sources[0].response.destroyed).toBe(true);
  if (!sources[0].content.destroyed) await once(sources[0].content, 'close');
});

test('a download is not cut off while its source is the one that is slow', async () => {
  await call('/waiting', 'patient');
  await passSeconds(1000);
  expect(sources[0].response.destroyed).toBe(false);
});

test("a tenant's downloads are bounded, and give their room back when they end", async () => {
  await Promise.all(Array.from({ length: 256 }, () => call('/waiting', 'busy')));
  unreadAnswers.check('busy');
  await call('/waiting', 'busy');
  expect(() => unreadAnswers.check('busy')).toThrow('unread answers');
  unreadAnswers.check('quiet');
  fastify.server.closeAllConnections();
  await Promise.all(sources.map(({ content }) => once(content, 'close')));
  await new Promise(setImmediate);
  unreadAnswers.check('busy');
});

test('an unread answer that must give way loses its connection', async () => {
  const response = await call('/text', 'heavy');
  unreadAnswers.add('other', { bytes: 250 * 1024 * 1024, ended: Promise.resolve(), cutOff: () => undefined });
  await expect(response.toArray()).rejects.toThrow('aborted');
});
