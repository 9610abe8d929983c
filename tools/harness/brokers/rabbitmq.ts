import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { program } from '../programs';
import { Daemon, type FreePort } from './daemon';

/** Debian's script on the PATH would switch to the system's user and folders. */
const SCRIPT = '/usr/lib/rabbitmq/bin/rabbitmq-server';

/**
 * RabbitMQ, and the name server that must run before it. Erlang would otherwise start one that outlives its caller.
 * The broker's port has no TLS.
 */
export async function rabbitmqDaemons(folder: string, freePort: FreePort, more: Record<string, string> = {}) {
  program('rabbitmq-server');
  const [open, names, distribution] = [await freePort(), await freePort(), await freePort()];
  const settings = {
    'listeners.tcp.1': `127.0.0.1:${open}`,
    'distribution.listener.interface': '127.0.0.1',
    'disk_free_limit.absolute': '1MB',
    ...more,
  };
  const config = join(folder, 'rabbitmq.conf');
  writeFileSync(
    config,
    Object.entries(settings).reduce((text, pair) => `${text}${pair.join(' = ')}\n`, ''),
  );
  return {
    names: new Daemon([program('epmd', 'erlang-base'), '-address', '127.0.0.1', '-port', String(names)], names),
    broker: new Daemon([SCRIPT], open, {
      HOME: folder,
      ERL_EPMD_PORT: names,
      RABBITMQ_NODENAME: 'test@localhost',
      RABBITMQ_DIST_PORT: distribution,
      RABBITMQ_CONFIG_FILE: config,
      RABBITMQ_MNESIA_BASE: join(folder, 'rabbitmq'),
      RABBITMQ_LOG_BASE: folder,
      RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'plugins'),
      // One scheduler that does not spin while it waits.
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none',
    }),
  };
}
