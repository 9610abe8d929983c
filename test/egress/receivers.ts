import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { Egress, type EgressOptions, type EgressRequest } from '@postern/egress';

const cleanups: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

/** An Egress that knows only the names it is given, so that no test can ask real DNS. */
export function openEgress(options: Partial<EgressOptions> = {}) {
  const egress = new Egress({ allowedNetworks: [], lookup: async () => [], ...options });
  cleanups.push(() => egress.close());
  const send = (url: string, request: Partial<EgressRequest> = {}) =>
    egress.send({ url, headers: {}, body: Buffer.from('{}'), timeoutMs: 20_000, loopback: true, ...request });
  return { egress, send };
}

/** Listens on loopback until the test ends. `sockets` holds every connection that it has had. */
export async function listen(server: net.Server, host = '127.0.0.1', wanted = 0) {
  const sockets: net.Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => undefined)));
  await once(server.listen(wanted, host), 'listening');
  cleanups.push(() => {
    sockets.forEach((socket) => socket.destroy());
    server.close();
  });
  const { port } = server.address() as net.AddressInfo;
  return { server, sockets, port, url: `http://${host}:${port}/` };
}

export function receiver(handle: http.RequestListener = (_, response) => response.end('ok'), host?: string, port = 0) {
  return listen(http.createServer(handle), host, port);
}

/** Speaks bytes. `answer` is called at the end of each request, with its number on that connection, from 1. */
export function rawReceiver(answer: (socket: net.Socket, number: number) => void) {
  return listen(
    net.createServer((socket) => {
      let number = 0;
      socket.on('data', (data) => data.toString().endsWith('{}') && answer(socket, ++number));
    }),
  );
}

export function closed(socket: net.Socket) {
  return new Promise((resolve) => (socket.destroyed ? resolve(undefined) : socket.once('close', resolve)));
}
