import type { FastifyInstance } from 'fastify';
import type { Socket } from 'node:net';

/** Node goes on reading requests while none is being answered, so those that wait need a limit. */
const MAX_WAITING_REQUESTS = 100;

/**
 * Starts a pipelined request only when the one before it has been answered. Node would start all that one read brings,
 * which can be thousands, and keep each answer until the client has read the earlier ones.
 */
export function servePipelinesInOrder(fastify: FastifyInstance): void {
  const waiting = new WeakMap<Socket, number>();
  const count = (socket: Socket, change: number) => {
    const total = (waiting.get(socket) ?? 0) + change;
    waiting.set(socket, total);
    return total;
  };
  fastify.addHook('onRequest', ({ socket }, { raw: response }, done) => {
    // Node gives a response its socket when all the earlier ones have been written.
    if (response.socket) return done();
    if (count(socket, 1) > MAX_WAITING_REQUESTS) return void socket.destroy();
    response.once('socket', () => {
      count(socket, -1);
      if (!socket.destroyed) done();
    });
  });
}
