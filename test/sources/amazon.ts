import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { program } from '../system/programs';
import { SNS_HOST, snsTopic } from './providers';

/** Stands in for SNS and a bucket, on loopback. Its certificate is its own authority, and signs its messages too. */
export class AmazonStub {
  readonly requests: string[] = [];
  readonly objects = new Map<string, string | Buffer>();
  private readonly folder = mkdtempSync(join(tmpdir(), 'postern-amazon-'));
  readonly certificateFile = join(this.folder, 'cert.pem');
  private readonly server;
  private readonly proxy = createProxy();
  private readonly key;

  constructor() {
    const keyFile = join(this.folder, 'key.pem');
    const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=stub -addext subjectAltName=DNS:${SNS_HOST},DNS:s3.example.test`;
    execFileSync(program('openssl'), [...request.split(' '), '-out', this.certificateFile, '-keyout', keyFile], {
      stdio: 'pipe',
    });
    const cert = readFileSync(this.certificateFile, 'utf8');
    this.key = readFileSync(keyFile, 'utf8');
    this.objects.set('/SimpleNotificationService-1.pem', cert).set('/', '<ConfirmSubscriptionResponse/>');
    this.server = createServer({ cert, key: this.key }, ({ url = '' }, response) => {
      this.requests.push(url);
      const object = this.objects.get(url.replace(/\?.*/, ''));
      response.writeHead(object ? 200 : 404).end(object);
    });
  }

  /** SNS is reached only at port 443. So Postern is given a proxy, which leads that port of loopback to the stub. */
  async listen() {
    await Promise.all([this.server, this.proxy].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    const [{ port }, proxy] = [this.server, this.proxy].map((server) => server.address() as AddressInfo);
    this.proxy.on('connect', ({ url }, client) => {
      const [host, wanted] = url.split(':');
      if (host !== '127.0.0.1') return client.end('HTTP/1.1 502 Not loopback\r\n\r\n');
      const onward = connect(wanted === '443' ? port : Number(wanted), host);
      onward.once('connect', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
      pipeline(client, onward, client, () => undefined);
    });
    const origin = `https://${SNS_HOST}`;
    return { ...snsTopic(this.key), origin, port, proxyUrl: `http://127.0.0.1:${proxy.port}` };
  }

  close() {
    for (const server of [this.server, this.proxy]) server.close().closeAllConnections();
    rmSync(this.folder, { recursive: true });
  }
}
