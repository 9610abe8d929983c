import { readStackEnv, reservePort } from '@postern/stack';
import { type ChildProcess, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { generate } from 'selfsigned';
import { Receiver } from './receiver';

const freePort = async () => String((await reservePort()).port);

export const POSTERN = join(__dirname, '../../../bin/postern.js');

export const freePorts = async () => ({
  POSTERN_HTTP_PORT: await freePort(),
  POSTERN_SMTP_PORT: await freePort(),
  POSTERN_GRPC_PORT: await freePort(),
});

/** Everything that a benchmark runs against: Postern as `npm start` runs it, in a new home, and the two baselines. */
export class Rig {
  readonly receiver = new Receiver();
  readonly origins = { http: '', https: '' };
  env: Record<string, string | undefined> = {};
  pid = 0;
  readonly home = mkdtempSync(join(tmpdir(), 'postern-bench-'));
  private readonly children: ChildProcess[] = [];
  // Answers "no such name" to everything, so that mail is checked without leaving the machine.
  private readonly dns = createSocket('udp4').on('message', (query, { port, address }) => {
    query.writeUInt16BE(0x8183, 2);
    this.dns.send(query, port, address);
  });

  get url(): string {
    return `http://127.0.0.1:${this.env.POSTERN_HTTP_PORT ?? ''}`;
  }

  get ingestUrl(): string {
    return this.url;
  }

  /** Runs for as long as the work does, and leaves nothing behind, even when interrupted. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const interrupted = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
    try {
      return await Promise.race([
        this.start().then(work),
        interrupted.then(() => Promise.reject(new Error('Interrupted.'))),
      ]);
    } finally {
      await this.stop();
    }
  }

  private async start(): Promise<void> {
    const altNames = [{ type: 7 as const, ip: '127.0.0.1' }];
    const pems = await generate([{ name: 'commonName', value: 'bench' }], {
      algorithm: 'sha256',
      extensions: [{ name: 'subjectAltName', altNames }],
    });
    writeFileSync(join(this.home, 'ca.pem'), pems.cert);
    this.origins.http = await this.receiver.listen();
    this.origins.https = await this.receiver.listen(0, { key: pems.private, cert: pems.cert });
    await once(this.dns.bind(0, '127.0.0.1'), 'listening');
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('POSTERN_'))),
      NODE_EXTRA_CA_CERTS: join(this.home, 'ca.pem'),
      POSTERN_HOME: this.home,
      POSTERN_DNS_SERVERS: `127.0.0.1:${this.dns.address().port}`,
      ...(await freePorts()),
    };
    await this.startPostern();
  }

  protected async startPostern(): Promise<void> {
    this.pid = (await this.launch(POSTERN, ['start'])).pid ?? 0;
    Object.assign(this.env, readStackEnv(this.env));
  }

  /** Starts one of the baselines, and gives its port. */
  async baseline(name: 'relay' | 'plain-script', onward: string): Promise<number> {
    const port = await freePort();
    await this.launch(process.execPath, [join(__dirname, `${name}.js`), port, onward]);
    return Number(port);
  }

  /** Calls as the operator, and throws unless it is a success. */
  async fetch(method: string, path: string, body?: object, tenantId = 'default'): Promise<Response> {
    const headers = { authorization: `Bearer ${this.env.POSTERN_ADMIN_KEY ?? ''}`, 'x-tenant-id': tenantId };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response;
  }

  async call<T>(...request: Parameters<Rig['fetch']>): Promise<T> {
    return JSON.parse((await (await this.fetch(...request)).text()) || 'null') as T;
  }

  async sql<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    const client = new Client(this.env.POSTERN_DATABASE_URL);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows as Row[];
  }

  /** Waits until the projection has caught up, and gives how long that took. */
  async projected(): Promise<number> {
    const start = performance.now();
    for (;;) {
      const { consumers } = await this.call<{ consumers: { group: string; lag: number }[] }>('GET', '/v1/system');
      if (consumers.every(({ group, lag }) => group !== 'postern.projector' || lag === 0)) break;
      await sleep(100);
    }
    return performance.now() - start;
  }

  protected async stop(): Promise<void> {
    this.receiver.close();
    this.dns.close();
    const running = this.children.filter((child) => child.exitCode === null && child.kill());
    await Promise.all(running.map((child) => once(child, 'exit')));
    rmSync(this.home, { recursive: true, force: true });
  }

  private async launch(program: string, args: string[]): Promise<ChildProcess> {
    const child = spawn(program, args, { env: this.env });
    this.children.push(child);
    let output = '';
    await new Promise((resolve, reject) => {
      child.stderr.on('data', (chunk: Buffer) => (output += chunk.toString()));
      child.stdout.on('data', (chunk: Buffer) => chunk.includes('ready') && resolve(undefined));
      child.on('exit', () => reject(new Error(`${args.join(' ')} did not start:\n${output}`)));
    });
    return child;
  }
}
