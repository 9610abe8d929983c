import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { createHttpServer } from './http-server';

let [fastify, steps] = [undefined, []];

beforeEach(async () => {
  steps = [];
  fastify = createHttpServer(15).getInstance();
  fastify.post('/:n', { config: { takesJson: true } }, async ({ params, body }) => {
    steps.push(`start ${params.n}`);
    await setImmediate();
    steps.push(`end ${params.n}`);
    return `<${body}>`;
  });
  await fastify.listen({ host: '127.0.0.1', port: 0 });
});
afterEach(() => fastify.close());

/** Writes all the requests at once. The last asks the server to close the connection. */
function send(count: number) {
  const requests = Array.from({ length: count }, (_, n) => {
    const connection = n === count - 1 ? 'close' : 'keep-alive';
    return `POST /${n} HTTP/1.1\r\nhost: a\r\nconnection: ${connection}\r\ncontent-length: 1\r\n\r\n${n % 10}`;
  });
  const socket = connect(fastify.server.address().port, '127.0.0.1');
  socket.write(requests.join(''));
  return socket;
}

test('a pipelined request starts only when the one before it has been answered', async () => {
  expect((await text(send(3))).match(/<\d>/g)).toEqual(['<0>', '<1>', '<2>']);
  expect(steps).toEqual(['start 0', 'end 0', 'start 1', 'end 1', 'start 2', 'end 2']);
});

test('a connection may have 100 requests waiting, and is closed at one more', async () => {
  expect((await text(send(101))).match(/<\d>/g)).toHaveLength(101);
  steps = [];
  await once(send(102).resume(), 'close');
  expect(steps).not.toContain('start 1');
});
