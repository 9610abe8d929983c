import type { INestApplication, Type } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';

/** A controller's method that takes the request, and gives the answer's body. */
export interface DirectHandler {
  controller: Type;
  method: (request: FastifyRequest) => Promise<unknown>;
  status: number;
}

/**
 * Has Fastify itself call the handlers of routes that are declared `direct`. Nest's way to a handler makes several
 * promises for each request, which the busiest routes cannot afford.
 */
export function serveDirectRoutes(app: INestApplication): void {
  const fastify = app.getHttpAdapter().getInstance() as FastifyInstance;
  fastify.addHook('onRoute', (route) => {
    const { direct } = route.config ?? {};
    if (!direct) return;
    const controller: unknown = app.get(direct.controller);
    route.handler = (request, reply) => {
      reply.code(direct.status);
      return direct.method.call(controller, request);
    };
  });
}
