import { MINUTE } from '@postern/domain';
import { type Stack, startStack } from '@postern/stack';
import { Replica, SERVICES } from '../../chaos/system/replica';
import { eventually } from '../../chaos/waiting';
import { freePorts, Rig } from '../rig';

/** As the manual has each service started. */
const NODE_OPTIONS = '--max-semi-space-size=32';

/** Postern as a deployment runs it: each service in a process of its own. */
export class SeparateRig extends Rig {
  override pid = process.pid;
  private stack?: Stack;
  private readonly replicas: Replica[] = [];

  override get ingestUrl(): string {
    return this.replicas.find(({ service }) => service === 'ingest')?.url ?? '';
  }

  protected override async startPostern(): Promise<void> {
    this.stack = await startStack({ env: this.env, progress: () => undefined });
    Object.assign(this.env, this.stack.env, { NODE_OPTIONS, POSTERN_PUBLIC_URL: this.url });
    for (const service of SERVICES) {
      const env = { ...(this.env as Record<string, string>), ...(service !== 'admin' && (await freePorts())) };
      const replica = new Replica(service, service, env, this.home);
      this.replicas.push(replica);
      replica.start();
    }
    for (const replica of this.replicas) {
      const isReady = await eventually(async () => (await replica.probe('/readyz')) === 200, 2 * MINUTE);
      if (!isReady) throw new Error(`${replica.name} did not start.`);
    }
  }

  protected override async stop(): Promise<void> {
    await Promise.all(this.replicas.map((replica) => replica.stop('SIGKILL')));
    await this.stack?.stop();
    await super.stop();
  }
}
