import { SECOND } from '@postern/domain';
import { rest } from '@postern/runtime';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Ledger } from '../ledger';
import { attachmentOf } from './behaviours';
import type { Churn } from './churn';

interface Payload {
  event_id: string;
  data: { n?: number; email?: { headers: { subject: string }; attachments: { download_url: string }[] } };
}

/** The receivers. They note each request in the ledger, and download each attachment. */
export class Endpoints {
  downloading = 0;
  private firstAt?: number;
  private readonly servers: Server[] = [];

  constructor(
    private readonly ledger: Ledger,
    private readonly churn: Churn,
  ) {}

  /** Node accepts one connection a turn on each port, so on a shared one an endpoint would wait behind the others. */
  async listen(): Promise<string> {
    const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
      if (!this.churn.admits(request, response)) return;
      // A sender that is killed leaves half a request, which is no receipt.
      json(request).then(
        (payload) => this.receive(payload as Payload, request, response),
        () => response.destroy(),
      );
    });
    this.servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  close(): void {
    for (const server of this.servers.splice(0)) server.close().closeAllConnections();
  }

  private receive({ event_id, data }: Payload, request: IncomingMessage, response: ServerResponse): void {
    const at = Date.now();
    const message = this.ledger.messages[data.n ?? Number(data.email?.headers.subject)];
    if (!message || request.url !== `/${message.behaviour.name}`) {
      this.ledger.violate('loss', `${event_id} came to ${String(request.url)}, where nothing like it was sent`);
      return void response.end();
    }
    const attempt = Number(request.headers['x-mlnd-attempt']);
    const answer = message.behaviour.answer(message.n, attempt, at - (this.firstAt ??= at));
    message.receipts.push({ at, eventId: event_id, attempt, answer });
    if (answer !== 'stall') response.writeHead(answer).end();
    if (data.email) void this.download(message.n, data.email.attachments[0]?.download_url ?? '');
  }

  /** An outage of S3 or of admin is waited out. Any other answer must be the file. */
  private async download(n: number, url: string): Promise<void> {
    this.downloading++;
    do {
      try {
        const response = await fetch(url, { signal: AbortSignal.timeout(10 * SECOND) });
        const bytes = Buffer.from(await response.arrayBuffer());
        if (response.status >= 500) continue;
        if (!bytes.equals(attachmentOf(n)))
          this.ledger.violate('attempts', `The download of mail ${n} gave ${response.status} and other bytes`);
        this.downloading--;
        return;
      } catch {
        continue;
      }
    } while ((await rest(2 * SECOND)) && this.servers.length > 0);
  }
}
