import { Refusal } from '@postern/domain';
import { SetupError } from '@postern/runtime';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { hash } from 'node:crypto';
import type { Access, Caller } from './caller';

type KeyCheck = (access: Exclude<Access, 'public'>, request: FastifyRequest) => Caller | Promise<Caller>;

declare module 'fastify' {
  interface FastifyInstance {
    /** The checks that the authenticators have installed: one for every key, and one for the operator's key alone. */
    keyChecks: { all?: KeyCheck; operator?: KeyCheck };
  }
}

declare module 'http' {
  interface IncomingMessage {
    /** The tenant against whom the request's connection, body and answer count. */
    tenantId?: string;
  }
}

/** Keys are long and random, so a fast hash is enough, and comparing hashes leaks nothing through timing. */
export const hashKey = (key: string): string => hash('sha256', key);

export function bearerOf(authorization = ''): string {
  const key = /^bearer\s+(.+)$/i.exec(authorization)?.[1];
  if (!key) throw new Refusal('unauthorized', 'Authorization: is required. Send "Bearer" and an API key.');
  return key;
}

/** Checks the key of every request before its body is read. The server does not start with a route that it cannot check. */
export function checkKeys(fastify: FastifyInstance): void {
  const checks: FastifyInstance['keyChecks'] = {};
  const protectedRoutes: [url: string, access: Access][] = [];
  const checkFor = (url: string | undefined, access: Access): KeyCheck => {
    const check = checks.all ?? (access === 'operator' ? checks.operator : undefined);
    if (!check) throw new SetupError(`${String(url)} needs a key, and nothing in this service checks it.`);
    return check;
  };

  fastify.decorate('keyChecks', checks).decorateRequest('caller');
  fastify.addHook('onRoute', ({ url, config: { access } = {} }) => {
    if (url.startsWith('/v1') && !access) throw new Error(`${url} does not say who may call it`);
    if (access && access !== 'public') protectedRoutes.push([url, access]);
  });
  fastify.addHook('onReady', (done) => {
    for (const route of protectedRoutes) checkFor(...route);
    done();
  });
  fastify.addHook('onRequest', (request, _reply, done) => {
    const { url, config } = request.routeOptions;
    const { access = 'public' } = config;
    if (access === 'public') return done();
    const proceed = (caller: Caller) => {
      request.caller = caller;
      request.raw.tenantId = caller.tenantId;
      done();
    };
    const caller = checkFor(url, access)(access, request);
    if (caller instanceof Promise) caller.then(proceed, done);
    else proceed(caller);
  });
}
