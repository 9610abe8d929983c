import { SECOND } from '@postern/domain';
import type { ServerId } from '@postern/stack';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../../harness/client';
import { Link } from '../../harness/link';
import { Postern, startPostern } from '../../harness/postern';
import { ROOT, type ServiceName, type ServiceProcess, SERVICES } from '../../harness/service-process';
import { eventually } from '../../harness/until';
import type { Warning } from '../checks/repeats';
import { Brokers } from './brokers';
import { Disks } from './disks';
import { SERVERS, Servers } from '../../harness/servers';

const PRELOADS = ['shifted-clock', 'vitals', 'detours', 'pool-starver'];

/** The six services as separate processes, with the means to break them and their servers. */
export class Deployment {
  readonly postern = new Postern();
  readonly servers = new Servers((id) => this.postern.stack?.pid(id));
  readonly disks: Disks;
  readonly warnings: Warning[] = [];
  /** In place of the stack's one broker. */
  brokers?: Brokers;
  private readonly links = new Map<string, Link>();

  constructor(readonly home: string) {
    this.disks = new Disks(home);
  }

  /** Each service gets three replicas, of which two start. The faults decide what else is needed. */
  async start(faults: string[]): Promise<void> {
    for (const id of SERVERS) if (faults.includes(`fill:${id}`)) this.disks.mount(id);
    if (faults.some((name) => name.startsWith('lose:'))) this.brokers = new Brokers(this.home);
    await this.brokers?.start(async () => Number(await this.postern.freePort()));
    await startPostern(
      {
        topology: 'services',
        replicas: 2,
        home: this.home,
        stackEnv: { ...this.brokers?.settings, POSTERN_KAFKA_PARTITIONS: '4' },
        preloads: PRELOADS.map((name) => join(ROOT, 'dist/tools/chaos/system', name)),
        envOf: (service, env) => this.detoursOf(service, faults, env),
        onStackProgress: (line) => this.servers.note(line),
        onOutput: (text, replica) => this.noteOutput(text, replica),
      },
      this.postern,
    );
    for (const service of SERVICES) await this.postern.add(service);
  }

  async stop(): Promise<void> {
    await Promise.all([this.postern.stop(), this.brokers?.stop()]);
    this.disks.unmount();
  }

  /** For a process that is exiting and cannot wait. The stack stops its own servers. */
  abort(): void {
    for (const replica of this.postern.processes) replica.signal('SIGKILL');
    this.servers.thaw();
    void this.brokers?.stop();
    this.disks.unmount();
  }

  of(service: ServiceName): ServiceProcess[] {
    return this.postern.processes.filter(({ app }) => app === service);
  }

  linkOf(service: ServiceName, id: ServerId): Link {
    return this.links.get(`cut:${service}-${id}`) as Link;
  }

  /** The replicas that run between faults. */
  get usualReplicas(): ServiceProcess[] {
    return SERVICES.flatMap((service) => this.of(service).slice(0, 2));
  }

  /** Gives the names of those that died, or were still not ready in time. */
  async unready(replicas: ServiceProcess[], ms: number, path = '/readyz'): Promise<string[]> {
    const ready = await Promise.all(
      replicas.map((replica) => eventually(async () => !replica.isRunning || (await replica.probe(path)) === 200, ms)),
    );
    return replicas.filter(({ isRunning }, index) => !isRunning || !ready[index]).map(({ name }) => name);
  }

  operator(tenantId = 'default'): Client {
    return this.postern.operator.actingOn(tenantId, 30 * SECOND);
  }

  private noteOutput(text: string, { app, name }: ServiceProcess): void {
    appendFileSync(join(this.home, `${name}.log`), text);
    if (text.includes('some work will repeat')) this.warnings.push({ service: app as ServiceName, at: Date.now() });
  }

  /** Leads a service through a link to each server that a fault cuts it from. Its replicas share those links. */
  private async detoursOf(service: string, faults: string[], env: Record<string, string>) {
    const { POSTERN_KAFKA_BROKERS: broker, POSTERN_DATABASE_URL: postgres, POSTERN_S3_ENDPOINT: s3 } = env;
    const urls = { kafka: `tcp://${String(broker)}`, postgres, s3 };
    const ports: Record<string, number> = {};
    for (const id of SERVERS) {
      const fault = `cut:${service}-${id}`;
      if (!faults.includes(fault)) continue;
      const link = this.links.get(fault) ?? (await Link.to(new URL(String(urls[id])).port));
      if (!this.links.has(fault)) this.postern.cleanups.push(() => link.close());
      this.links.set(fault, link);
      ports[link.targetPort] = link.port;
    }
    return { CHAOS_DETOURS: JSON.stringify(ports) };
  }
}
