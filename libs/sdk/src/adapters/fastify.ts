import type { Profile } from '../verify/events';
import { MAX_BODY_BYTES } from '../verify/raw-body';
import type { RequestHeaders } from '../verify/verify';
import { type Handler, createReceiver, type ReceiverOptions } from './receiver';

/** As much of Fastify as the plugin uses, so that the SDK's types need no other package. */
interface Scope {
  removeAllContentTypeParsers(): void;
  addContentTypeParser(
    type: string,
    options: { parseAs: 'buffer'; bodyLimit: number },
    parse: (request: unknown, body: Uint8Array) => Promise<Uint8Array>,
  ): void;
  post(
    path: string,
    handler: (
      request: { body?: unknown; headers: RequestHeaders },
      reply: { code(status: number): unknown },
    ) => Promise<string>,
  ): void;
}

/** A Fastify plugin that takes POSTs at the `prefix` that it is registered with. Other routes keep their parsers. */
export function fastifyWebhook<P extends Profile = 'mailland'>(options: ReceiverOptions<P>, handle: Handler<P>) {
  const receive = createReceiver(options, handle);
  return (instance: object, _options: unknown, done: () => void): void => {
    const scope = instance as Scope;
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', { parseAs: 'buffer', bodyLimit: MAX_BODY_BYTES }, (_, raw) => Promise.resolve(raw));
    scope.post('/', async (request, reply) => {
      const { status, text } = await receive(request.body ?? '', request.headers);
      reply.code(status);
      return text;
    });
    done();
  };
}
