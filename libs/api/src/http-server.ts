import { FastifyAdapter } from '@nestjs/platform-fastify';
import { MINUTE, Refusal, validate } from '@postern/domain';
import type { FastifyReply, preHandlerHookHandler, preParsingHookHandler } from 'fastify';
import { z } from 'zod';
import { jsonOf } from './endpoint';
import { sendProblem } from './problem';

const DEFAULT_BODY_LIMIT = 256 * 1024;
const STREAM = 'message/rfc822';
const NO_FIELDS = z.strictObject({}).nullable();

/** Fastify, set up to hand over bodies as bytes: JSON is parsed once, by the handler, whatever type the client named. */
export function createHttpServer(): FastifyAdapter {
  const adapter = new FastifyAdapter({
    skipMiddie: true,
    bodyLimit: DEFAULT_BODY_LIMIT,
    requestTimeout: 5 * MINUTE,
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => sendProblem(reply, error),
  });
  const fastify = adapter.getInstance();
  fastify.decorateRequest('caller');
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  fastify.addContentTypeParser(STREAM, (_request, body, done) => done(null, body));

  fastify.addHook('onRoute', (route) => {
    if (route.url.startsWith('/v1') && !route.config?.access)
      throw new Error(`${route.url} does not say who may call it`);
    route.bodyLimit = route.config?.bodyLimit;
    if (route.config?.streams) route.preParsing = keepAsStream;
    else if (route.method === 'POST' && !route.config?.takesJson) route.preHandler = refuseFields;
  });
  return adapter;
}

const keepAsStream: preParsingHookHandler = (request, _reply, _body, done) => {
  const isWrapped = /^(application\/json|multipart\/form-data)/i.test(request.headers['content-type'] ?? '');
  request.headers['content-type'] = STREAM;
  done(isWrapped ? new Refusal('invalid', `Content-Type: send the raw message itself, as ${STREAM}.`) : null);
};

const refuseFields: preHandlerHookHandler = (request, _reply, done) => {
  validate(NO_FIELDS, jsonOf(request).value);
  done();
};
