import { SECOND } from '@postern/domain';
import { SlowClientGuard } from '@postern/runtime';
import type { onSendHookHandler } from 'fastify';
import type { ServerResponse } from 'node:http';
import { finished, Readable } from 'node:stream';
import { LARGE_ANSWER_BYTES, unreadAnswers } from './unread-answers';

/** A socket shows progress only when much of its buffer is free, so an answer may stall this many times as long as a request. */
const ANSWER_STALL_FACTOR = 4;
/** About what the buffers between S3 and the client hold. It also bounds the connections to S3 that downloads take. */
const DOWNLOAD_BYTES = 256 * 1024;

/** Counts a large answer or a download against its tenant, and closes the connection if the client stops reading it. */
export function guardAnswers(requestStallSeconds: number): onSendHookHandler {
  const stallSeconds = ANSWER_STALL_FACTOR * requestStallSeconds;
  return (_request, { raw: response }, payload, done) => {
    if (payload instanceof Readable) {
      count(response, DOWNLOAD_BYTES);
      requirePace(response, stallSeconds);
    } else if ((typeof payload === 'string' || Buffer.isBuffer(payload)) && payload.length > LARGE_ANSWER_BYTES) {
      count(response, Buffer.byteLength(payload));
      // It is written in one piece, whose progress only the socket's own timeout can see.
      response.setTimeout(stallSeconds * SECOND, () => response.destroy());
    }
    done();
  };
}

function count(response: ServerResponse, bytes: number): void {
  const ended = new Promise<void>((resolve) => finished(response, () => resolve()));
  unreadAnswers.add(response.req.tenantId ?? '', { bytes, ended, cutOff: () => response.destroy() });
}

function requirePace(response: ServerResponse, stallSeconds: number): void {
  const { socket } = response.req;
  const guard = new SlowClientGuard(stallSeconds, {
    // With nothing left to write, it is the source that keeps the client waiting.
    received: () => (socket.writableLength > 0 ? socket.bytesWritten - socket.writableLength : undefined),
    cutOff: () => response.destroy(),
  });
  finished(response, () => guard.end());
}
