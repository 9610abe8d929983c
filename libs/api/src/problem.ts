import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { messageOf, Refusal, Unavailable } from '@postern/domain';
import { logger, warnSparingly } from '@postern/runtime';
import type { FastifyReply } from 'fastify';
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import { z } from 'zod';

export const problemSchema = z.object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() });

const DROP_MS = 5000;

const STATUSES: Record<Refusal['kind'], number> = {
  malformed: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  invalid: 422,
};

/** Answers with an RFC 9457 problem. */
export function sendProblem(reply: FastifyReply, error: unknown): void {
  const [status, detail] = describe(error, reply);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 503) reply.header('retry-after', '5');
  dropRest(reply.request.raw);
  void reply
    .status(status)
    .type('application/problem+json')
    .send(JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, detail }));
}

/** A client that is still sending sees the answer only if its body is read. One that never ends is cut off. */
function dropRest(request: IncomingMessage): void {
  if (!request.resume().complete) setTimeout(() => request.complete || request.destroy(), DROP_MS).unref();
}

function describe(error: unknown, { request }: FastifyReply): [status: number, detail: string] {
  if (error instanceof Refusal) return [STATUSES[error.kind], error.message];
  if (error instanceof Unavailable) {
    warnSparingly(error.message);
    return [
      503,
      'Postern cannot do this just now, because a service that it depends on is down. Send it again shortly.',
    ];
  }
  const status = error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === 404) return [404, `${messageOf(error)}. The calls are listed at /docs.`];
  if (status && status < 500) return [status, messageOf(error)];
  logger.error({ err: error, route: request.routeOptions.url }, 'A request failed');
  return [500, 'Postern failed on this request. Its log has the cause.'];
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), error);
  }
}
