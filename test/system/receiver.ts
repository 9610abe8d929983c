import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { until } from './until';

export interface Received {
  at: number;
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  json: any;
}

/** Gives a status, or nothing if it answers, or means never to answer, by itself. */
export type Handler = (request: Received, response: ServerResponse) => number | void | Promise<number | void>;

/** An endpoint on loopback that keeps what it is sent. */
export class Receiver {
  readonly requests: Received[] = [];
  url = '';
  private readonly server = createServer(async (request, response) => {
    const text = await buffer(request).then(String, () => undefined);
    if (text === undefined) return;
    const received = {
      at: Date.now(),
      path: request.url ?? '',
      headers: request.headers,
      text,
      json: JSON.parse(text),
    };
    this.requests.push(received);
    const status = await this.handle(received, response);
    if (status) response.writeHead(status).end();
  });

  constructor(public handle: Handler = () => 200) {}

  async listen() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/hook`;
    return this;
  }

  /** Waits for at least this many requests, and gives all so far. */
  async received(count = 1, timeoutMs?: number) {
    await until(() => this.requests.length >= count, timeoutMs).catch(() => {
      throw new Error(`Expected ${count} requests, got ${this.requests.length}`);
    });
    return [...this.requests];
  }

  close() {
    this.server.close().closeAllConnections();
  }
}
