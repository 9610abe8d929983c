import type { FastifyInstance } from 'fastify';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';

/** Node goes on reading requests while none is being answered, so those that wait need a limit. */
const MAX_WAITING_REQUESTS = 100;

const waiting = new WeakMap<Socket, Set<IncomingMessage>>();

/** The pipelined requests that have not started. */
export const waitingRequestsOf = (socket: Socket): Iterable<IncomingMessage> => waiting.get(socket) ?? [];

/**
 * Starts a pipelined request only when the one before it has been answered. Node would start all that one read brings,
 * which can be thousands, and keep each answer until the client has read the earlier ones.
 */
export function servePipelinesInOrder(fastify: FastifyInstance): void {
  fastify.addHook('onRequest', ({ socket, raw: request }, { raw: response }, done) => {
    // Node gives a response its socket when all the earlier ones have been written.
    if (response.socket) return done();
    const requests = waiting.get(socket) ?? new Set();
    waiting.set(socket, requests.add(request));
    if (requests.size > MAX_WAITING_REQUESTS) return void socket.destroy();
    response.once('socket', () => {
      requests.delete(request);
      if (!socket.destroyed) done();
    });
  });
}
