import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Refusal, SECOND, validate } from '@postern/domain';
import { LONGEST_REQUEST_MS } from '@postern/runtime';
import type { FastifyReply, FastifyRequest, preHandlerHookHandler } from 'fastify';
import { finished } from 'node:stream';
import { z } from 'zod';
import { guardAnswers } from './answer-guard';
import { BodyBuffer } from './body-buffer';
import { ConnectionGuard } from './connection-guard';
import { jsonOf } from './endpoint';
import { MAX_HEADER_BYTES } from './header-memory';
import { checkKeys } from './key-checks';
import { LARGE_BODY_BYTES, largeBodies } from './large-bodies';
import { openConnections } from './open-connections';
import { parsingTurns, takesBatches } from './parsing-turns';
import { servePipelinesInOrder } from './pipelining';
import { sendProblem } from './problem';

const DEFAULT_BODY_LIMIT = 256 * 1024;
/** A body of unknown length needs room for the call's whole limit, so it asks for that only from this size on. */
const LARGE_CHUNKED_BYTES = 1024 * 1024;
const NO_FIELDS = z.strictObject({}).nullable();

/** Fastify, with its own reading of bodies off: a call takes one kind of body, whatever type the client named. */
export function createHttpServer(stallSeconds: number, connections = openConnections): FastifyAdapter {
  const guard = new ConnectionGuard(connections);
  const adapter = new FastifyAdapter({
    skipMiddie: true,
    http: {
      maxHeaderSize: MAX_HEADER_BYTES,
      headersTimeout: stallSeconds * SECOND,
      connectionsCheckingInterval: SECOND,
    },
    requestTimeout: LONGEST_REQUEST_MS,
    clientErrorHandler: guard.onClientError,
    // An event type's name is a path parameter, and each of its 128 characters may be escaped.
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true, maxParamLength: 3 * 128 },
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => sendProblem(reply, error),
  });
  const fastify = adapter.getInstance();
  guard.watch(fastify.server, stallSeconds);
  servePipelinesInOrder(fastify);
  checkKeys(fastify);
  for (const method of ['POST', 'PATCH', 'PUT', 'DELETE'])
    fastify.addHttpMethod(method, { hasBody: false, overrideExisting: true });

  const onSend = guardAnswers(stallSeconds);
  fastify.addHook('onRoute', (route) => {
    const { access, streams, takesJson, bodyLimit = DEFAULT_BODY_LIMIT } = route.config ?? {};
    if (streams) route.preHandler = streams === 'any type' ? [] : refuseWrappedMessage;
    else if (takesJson) route.preHandler = readBody(bodyLimit);
    else if (route.method === 'POST') route.preHandler = [readBody(bodyLimit), refuseFields];
    // A HEAD route comes with a hook of Fastify's, which drops the body.
    if (access !== 'publish') route.onSend = [route.onSend ?? [], onSend].flat();
  });
  return adapter;
}

/** A public call has no caller. */
const tenantOf = ({ raw }: FastifyRequest) => raw.tenantId ?? '';

function readBody(limit: number): preHandlerHookHandler {
  const isBatch = takesBatches(limit);
  const tooLarge = () => new Refusal('too_large', `The body is over this call's limit of ${limit} bytes.`);
  return (request, reply, done) => {
    const length = request.headers['content-length'];
    const [declared, largeAbove] = length ? [Number(length), LARGE_BODY_BYTES] : [limit, LARGE_CHUNKED_BYTES];
    if (declared > limit) return done(tooLarge());
    const body = new BodyBuffer();
    const parse = () => {
      request.body = body.take();
      done();
    };
    const onEnd = () =>
      body.size > LARGE_BODY_BYTES ? parsingTurns.run(tenantOf(request), body.size, parse, isBatch) : parse();
    const stopReading = () => request.raw.off('data', onData).off('end', onEnd);
    const refuse = (error: Error) => {
      stopReading().resume();
      done(error);
    };
    const readOn = () => {
      if (length && body.size < declared && !request.raw.destroyed) body.reserve(declared);
      request.raw.resume();
    };
    const awaitRoom = () => {
      const ended = new Promise((resolve) => finished(reply.raw, resolve));
      request.raw.pause();
      try {
        largeBodies.admit(tenantOf(request), declared, readOn, ended);
      } catch (error) {
        void largeBodies.discard(tenantOf(request), stopReading()).then(() => done(error as Error));
      }
    };
    const onData = (chunk: Buffer) => {
      const wasSmall = body.size <= largeAbove;
      body.add(chunk);
      if (body.size > limit) refuse(tooLarge());
      else if (wasSmall && body.size > largeAbove) awaitRoom();
    };
    request.raw.on('data', onData).on('end', onEnd);
  };
}

const refuseWrappedMessage: preHandlerHookHandler = ({ headers }, _reply, done) => {
  const isWrapped = /^(application\/json|multipart\/form-data)/i.test(headers['content-type'] ?? '');
  done(isWrapped ? new Refusal('invalid', 'Content-Type: send the raw message itself, as message/rfc822.') : undefined);
};

const refuseFields: preHandlerHookHandler = (request, _reply, done) => {
  try {
    validate(NO_FIELDS, jsonOf(request).value);
  } catch (error) {
    return done(error as Error);
  }
  done();
};
