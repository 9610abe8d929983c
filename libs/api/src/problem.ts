import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { ranTooLong } from '@postern/database';
import { LastingFault, messageOf, nameSchemas, OverQuota, Refusal, Unavailable } from '@postern/domain';
import { logger, reportFault, warnThrottled } from '@postern/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import { z } from 'zod';

export const problemSchema = z.object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() });

nameSchemas({ Problem: problemSchema });

const DISCARD_MS = 5000;

export interface CallFailure {
  kind: Refusal['kind'] | 'over_quota' | 'unavailable' | 'internal';
  detail: string;
  retryAfterSeconds?: number;
}

const STATUSES: Record<CallFailure['kind'], number> = {
  malformed: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  changed: 412,
  too_large: 413,
  invalid: 422,
  over_quota: 429,
  internal: 500,
  unavailable: 503,
};

export const problemOf = (status: number, detail: string): string =>
  JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, detail });

/** Answers with an RFC 9457 problem. */
export function sendProblem(reply: FastifyReply, error: unknown): void {
  const { status, detail, retryAfterSeconds } = describe(error, reply);
  if (status === 401) {
    // Only a source refuses a call that needs no key. Some clients send its password only when they are asked for it.
    const isSource = reply.request.routeOptions.config.access === 'public';
    reply.header('www-authenticate', isSource ? 'Basic realm="Postern"' : 'Bearer');
  }
  if (retryAfterSeconds) reply.header('retry-after', retryAfterSeconds);
  discardBody(reply.request.raw);
  void reply.status(status).type('application/problem+json').send(problemOf(status, detail));
}

/** A client that is still sending sees the answer only if its body is read. One that never ends is cut off. */
function discardBody(request: IncomingMessage): void {
  if (!request.resume().complete) setTimeout(() => request.complete || request.destroy(), DISCARD_MS).unref();
}

/** Says what went wrong in words that are safe to show, whatever the protocol, and logs what is Postern's own fault. */
export function failureOf(error: unknown, route?: string, isForOperator = false): CallFailure {
  if (error instanceof Refusal) return { kind: error.kind, detail: error.message };
  if (error instanceof OverQuota) {
    return { kind: 'over_quota', detail: error.message, retryAfterSeconds: error.retryAfterSeconds };
  }
  if (error instanceof Unavailable) {
    // A caller can bring about a passing fault, such as dead DNS for its own domain, so those leave readiness alone.
    if (error instanceof LastingFault) reportFault(error);
    else warnThrottled(error.message);
    const what = isForOperator ? error.what : 'A service that Postern depends on';
    const detail = ranTooLong(error)
      ? 'The query ran for too long, and was cancelled. Narrow it, for example with since and until.'
      : `${what} is unavailable, so this cannot be done just now. Try again shortly.`;
    return { kind: 'unavailable', detail, retryAfterSeconds: 5 };
  }
  logger.error({ err: error, route }, 'A request failed');
  return { kind: 'internal', detail: 'Postern failed on this request. Its log has the cause.' };
}

function describe(error: unknown, { request }: FastifyReply): Omit<CallFailure, 'kind'> & { status: number } {
  const status = error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === 404) return { status, detail: `${messageOf(error)}. The calls are listed at /docs.` };
  if (status && status < 500) return { status, detail: messageOf(error) };
  const failure = failureOf(error, request.routeOptions.url, (request as Partial<FastifyRequest>).caller?.isOperator);
  return { ...failure, status: STATUSES[failure.kind] };
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), error);
  }
}
