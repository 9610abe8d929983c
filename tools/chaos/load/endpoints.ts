import { SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Ledger } from '../ledger';
import { ROOT } from '../../harness/service-process';
import { attachmentOf, type Behaviour } from './behaviours';
import { serve, type Observation } from './endpoint-server';

/** The receivers. They note each request in the ledger, and download each attachment. */
export class Endpoints {
  downloading = 0;
  private readonly closers: (() => void)[] = [];

  constructor(
    private readonly ledger: Ledger,
    private readonly seed: number,
  ) {}

  /** Gives the endpoint's URL. */
  async listen(behaviour: Behaviour): Promise<string> {
    const { port } = await (behaviour.isApart ? this.listenApart(behaviour) : this.listenHere(behaviour));
    return `http://127.0.0.1:${port}/${behaviour.name}`;
  }

  close(): void {
    for (const close of this.closers.splice(0)) close();
  }

  private async listenHere(behaviour: Behaviour): Promise<AddressInfo> {
    const server = await serve(behaviour, this.seed, (observation) => this.note(behaviour, observation));
    this.closers.push(() => server.close().closeAllConnections());
    return server.address() as AddressInfo;
  }

  private async listenApart(behaviour: Behaviour): Promise<AddressInfo> {
    const script = join(ROOT, 'dist/tools/chaos/load/lone-endpoint.js');
    const child = fork(script, [behaviour.name, String(this.seed)], { detached: true, execArgv: [] });
    this.closers.push(() => child.kill());
    const [address] = (await once(child, 'message', { signal: AbortSignal.timeout(60 * SECOND) })) as [AddressInfo];
    child.on('message', (observation) => this.note(behaviour, observation as Observation));
    return address;
  }

  private note(behaviour: Behaviour, observation: Observation): void {
    if (observation === 'dropped') {
      this.ledger.closedConnections++;
      return;
    }
    const { n, receipt, downloadUrl } = observation;
    const message = this.ledger.messages[n];
    if (message?.behaviour !== behaviour)
      return this.ledger.violate(
        'loss',
        `${receipt.eventId} came to ${behaviour.name}, where nothing like it was sent`,
      );
    message.receipts.push(receipt);
    if (downloadUrl !== undefined) void this.download(n, downloadUrl);
  }

  /** An outage of S3 or of admin is waited out. Any other answer must be the file. */
  private async download(n: number, url: string): Promise<void> {
    this.downloading++;
    do {
      try {
        const response = await fetch(url, { signal: AbortSignal.timeout(10 * SECOND) });
        const bytes = Buffer.from(await response.arrayBuffer());
        if (response.status >= 500) continue;
        if (!bytes.equals(attachmentOf(n)) && !this.ledger.messages[n]?.isPastBackup)
          this.ledger.violate('attempts', `The download of mail ${n} gave ${response.status} and other bytes`);
        this.downloading--;
        return;
      } catch {
        continue;
      }
    } while ((await sleep(2 * SECOND)) && this.closers.length > 0);
  }
}
