import { reservePort } from '@postern/stack';
import type { Postern } from './postern';
import { ServiceProcess } from './service-process';

const releases: (() => unknown)[] = [];
afterAll(() => Promise.all(releases.map((release) => release())));

/** One app beside the standalone process, which keeps the known ports and the calls of the API. */
export async function addBeside(postern: Postern, app: string, env: Record<string, string> = {}) {
  const ports = {};
  for (const name of ['HTTP', 'SMTP', 'GRPC']) {
    const { port, release } = await reservePort();
    ports[`POSTERN_${name}_PORT`] = String(port);
    releases.push(release);
  }
  const process = new ServiceProcess(app, { ...postern.env, ...ports, ...env });
  releases.push(() => process.stop('SIGKILL'));
  return process;
}
