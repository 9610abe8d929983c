import { MINUTE } from '@postern/domain';
import { readStackEnv, reservePort, type Stack, startStack } from '@postern/stack';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client as Postgres } from 'pg';
import { Client, EMAILS } from './client';
import { DnsServer } from './dns-server';
import { cleanEnv, type ProcessOptions, ROOT, ServiceProcess, SERVICES } from './service-process';

type Env = Record<string, string>;

export interface PosternOptions extends Omit<ProcessOptions, 'command'> {
  /**
   * `standalone` is one process and `services` is six, on servers that this process runs and so can break.
   * With `npm start`, Postern runs its own servers.
   */
  topology?: 'standalone' | 'services' | 'npm start';
  /** How many processes each app gets. `npm start` has one. */
  replicas?: number;
  /** The apps to start, in place of the topology's. */
  apps?: readonly string[];
  /** The built checkout whose `npm start` is run. */
  checkout?: string;
  /** A folder that is kept afterwards, in place of a temporary one. */
  home?: string;
  /** Settings for every process. */
  env?: Env;
  /** Settings that decide which servers start, and how. */
  stackEnv?: Env;
  /** More settings for one app, made when the servers are up. */
  envOf?: (app: string, shared: Env) => Promise<Env>;
  onStackProgress?: (line: string) => void;
}

/** The first process of these apps gets the port that the shared settings name. */
const PORT_OWNERS = {
  POSTERN_HTTP_PORT: ['standalone', 'admin'],
  POSTERN_SMTP_PORT: ['standalone', 'ingest'],
  POSTERN_GRPC_PORT: ['standalone', 'admin'],
};
/** Starting many processes side by side takes long on a small machine. */
const START_MS = 3 * MINUTE;

/** A whole Postern with its own Kafka, Postgres, S3 and DNS, in its own home and on its own ports. */
export class Postern {
  home = '';
  /** Absent under `npm start`. */
  stack?: Stack;
  dns!: DnsServer;
  /** The settings that every process gets. */
  env: Env = {};
  operator!: Client;
  readonly processes: ServiceProcess[] = [];
  /** These run when it stops, after its processes have ended. */
  readonly cleanups: (() => unknown)[] = [];
  private options: PosternOptions = {};
  private startServers?: () => Promise<Stack>;

  async start(options: PosternOptions = {}): Promise<void> {
    const { topology, replicas = 1, apps = topology === 'services' ? SERVICES : ['standalone'] } = options;
    this.options = options;
    this.home = options.home ?? mkdtempSync(join(tmpdir(), 'postern-'));
    this.dns = await DnsServer.start();
    this.cleanups.push(() => this.dns.close());
    const ports = await this.freePorts();
    const stackEnv = { POSTERN_HOME: this.home, ...ports, ...options.stackEnv };
    const given = {
      POSTERN_DNS_SERVERS: this.dns.address,
      POSTERN_PUBLIC_URL: `http://127.0.0.1:${String(ports.POSTERN_HTTP_PORT)}`,
      ...options.env,
    };
    if (topology === 'npm start') {
      await this.runNpmStart({ ...stackEnv, ...given });
    } else {
      const progress = options.onStackProgress ?? (() => undefined);
      this.startServers = () => startStack({ env: { ...cleanEnv(), ...stackEnv }, progress });
      this.stack = await this.startServers();
      this.env = { ...this.stack.env, ...given };
      for (const app of apps) for (let count = 0; count < replicas; count++) await this.add(app);
      await Promise.all(this.processes.map((process) => process.start(START_MS)));
    }
    this.operator = new Client(this, { authorization: `Bearer ${String(this.env.POSTERN_ADMIN_KEY)}` });
  }

  async stop(): Promise<void> {
    // A process that runs its own servers needs the time to stop them.
    await Promise.all(this.processes.map((process) => process.stop(this.stack ? 'SIGKILL' : 'SIGTERM')));
    for (const cleanup of this.cleanups.splice(0)) await cleanup();
    await this.stack?.stop();
    if (!this.options.home) rmSync(this.home, { recursive: true, force: true });
  }

  /** Makes one more process, and does not start it. */
  async add(app: string, env: Env = {}): Promise<ServiceProcess> {
    const number = this.processes.filter((process) => process.app === app).length + 1;
    const name = `${app}-${number}`;
    const own: Env = { POSTERN_HOME: join(this.home, name), ...(await this.options.envOf?.(app, this.env)) };
    for (const [setting, owners] of Object.entries(PORT_OWNERS))
      if (number > 1 || !owners.includes(app)) own[setting] = await this.freePort();
    const process = new ServiceProcess(app, { ...this.env, ...own, ...env }, name, this.options);
    this.processes.push(process);
    return process;
  }

  /** The first process that runs the app. */
  process(app = 'standalone'): ServiceProcess {
    return this.processes.find((process) => process.app === app) ?? (this.processes[0] as ServiceProcess);
  }

  async restart(signal?: NodeJS.Signals, app?: string): Promise<void> {
    await this.process(app).stop(signal);
    await this.process(app).start();
  }

  /** Stops the servers, and starts them again on the same ports. The processes must have stopped. */
  async restartServers(meanwhile: () => void): Promise<void> {
    await this.stack?.stop();
    meanwhile();
    this.stack = await this.startServers?.();
  }

  urlOf(method: string, path: string): string {
    const isIngest = method === 'POST' && ['/v1/events', '/v1/events/batch', EMAILS].includes(path.replace(/\?.*/, ''));
    return this.process(isIngest ? 'ingest' : 'admin').url + path;
  }

  async sql<Row>(text: string, values?: unknown[], url = this.env.POSTERN_DATABASE_URL): Promise<Row[]> {
    const client = new Postgres(url);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows as Row[];
  }

  /** Reserves a port until this Postern stops. */
  async freePort(): Promise<string> {
    const { port, release } = await reservePort();
    this.cleanups.push(release);
    return String(port);
  }

  /** Settings that give a process ports of its own. */
  async freePorts(): Promise<Env> {
    const ports: Env = {};
    for (const setting of Object.keys(PORT_OWNERS)) ports[setting] = await this.freePort();
    return ports;
  }

  private async runNpmStart(env: Env): Promise<void> {
    const program = join(this.options.checkout ?? ROOT, 'bin/postern.js');
    this.processes.push(new ServiceProcess('standalone', env, 'standalone', { command: [program, 'start'] }));
    await this.process().start(START_MS);
    this.env = { ...readStackEnv(env), ...env };
  }
}

/** Starts a Postern, and leaves nothing behind if that fails. The system tests, chaos suite and benchmark all use it. */
export async function startPostern(options?: PosternOptions, postern = new Postern()): Promise<Postern> {
  try {
    await postern.start(options);
    return postern;
  } catch (error) {
    await postern.stop();
    throw error;
  }
}
