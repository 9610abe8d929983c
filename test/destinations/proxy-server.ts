import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon } from '../../tools/harness/brokers/daemon';
import { program } from '../system/programs';
import { freePort } from './server';

/** The address from which the proxy connects. */
export const PROXY_ADDRESS = '127.0.0.7';

export async function startProxy(folder: string) {
  const [port, config] = [await freePort(), join(folder, 'tinyproxy.conf')];
  writeFileSync(config, `Port ${port}\nListen 127.0.0.1\nBind ${PROXY_ADDRESS}\nMaxClients 500\nLogLevel Error\n`);
  return new Daemon([program('tinyproxy'), '-d', '-c', config], port).start();
}
