import type { Profile } from '../verify/events';
import { readBody } from '../verify/raw-body';
import type { RequestHeaders } from '../verify/verify';
import { type Handler, createReceiver, type ReceiverOptions, TEXT } from './receiver';

/** As much of `node:http` as the handler uses, so that the SDK's types need no other package. */
interface NodeRequest {
  headers: RequestHeaders;
  readableEnded: boolean;
  iterator(options: { destroyOnReturn: boolean }): AsyncIterable<Uint8Array>;
  resume(): unknown;
  body?: unknown;
  rawBody?: unknown;
}

interface NodeResponse {
  headersSent: boolean;
  writeHead(status: number, headers: Record<string, string>): { end(text: string): unknown };
}

/** A handler for Express or `node:http`. It reads the body itself, unless `express.raw()` has. */
export function expressWebhook<P extends Profile = 'mailland'>(options: ReceiverOptions<P>, handle: Handler<P>) {
  const receive = createReceiver(options, handle);
  return (request: NodeRequest, response: NodeResponse): void => {
    const body = request.readableEnded
      ? (request.rawBody ?? request.body)
      : readBody(request.iterator({ destroyOnReturn: false }));
    void receive(body, request.headers).then(({ status, text }) => {
      // What is left of a refused body is dropped, so that its sender sees the answer.
      request.resume();
      // A timeout middleware may have answered meanwhile.
      if (!response.headersSent) response.writeHead(status, TEXT).end(text);
    });
  };
}
