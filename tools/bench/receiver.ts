import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { onMessages } from './wire';

/** An endpoint's path starts with how it behaves. Any other path answers 200 at once. */
export type Behaviour = 'hook' | 'with-body' | 'hanging' | 'failing' | 'slow' | 'flaky' | 'recovering';

const SLOW_MS = 200;
const answer = (status: number, body = '') =>
  `HTTP/1.1 ${status} Done\r\ncontent-length: ${body.length}\r\n\r\n${body}`;

/** Each input carries its number in this form, wherever it has room. */
export const marker = (seq: number): string => `seq~${seq}~`;

/** Every endpoint of a benchmark, on loopback. */
export class Receiver {
  onArrival: (seq: number, body: string) => void = () => undefined;
  /** Until then, the `recovering` endpoints fail. */
  hasRecovered = false;
  private readonly sockets = new Set<net.Socket>();
  private readonly servers: net.Server[] = [];

  /** Gives the origin. */
  async listen(port = 0, secure?: tls.TlsOptions): Promise<string> {
    const serve = (socket: net.Socket) => this.serve(socket);
    const server = secure ? tls.createServer(secure, serve) : net.createServer(serve);
    this.servers.push(server);
    await once(server.listen({ port, host: '127.0.0.1', backlog: 4096 }), 'listening');
    return `${secure ? 'https' : 'http'}://127.0.0.1:${(server.address() as net.AddressInfo).port}`;
  }

  hangUp(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  close(): void {
    this.hangUp();
    for (const server of this.servers) server.close();
  }

  private serve(socket: net.Socket): void {
    this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    onMessages(socket, (head, body) => {
      const seq = Number(/seq~(\d+)~/.exec(body)?.[1]);
      if (head.startsWith('POST /hanging')) return;
      const isFlaking = head.startsWith('POST /flaky') && seq % 10 === 0 && /x-mlnd-attempt: 1\r/i.test(head);
      const isDown = !this.hasRecovered && head.startsWith('POST /recovering');
      if (isFlaking || isDown || head.startsWith('POST /failing')) {
        socket.write(answer(500));
        return;
      }
      this.onArrival(seq, body);
      if (head.startsWith('POST /slow')) setTimeout(() => socket.write(answer(200)), SLOW_MS);
      else socket.write(answer(200, head.startsWith('POST /with-body') ? '{"status":"ok"}' : ''));
    });
  }
}
