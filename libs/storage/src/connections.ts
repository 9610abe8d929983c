import type { LocalServer } from '@postern/process';
import { Agent as HttpAgent } from 'node:http';
import { connect, type NetConnectOpts, type Socket } from 'node:net';
import { buildConnector } from 'undici';

/** Slow uploads must not leave the probe waiting for a socket. */
const AGENT = { keepAlive: true, maxSockets: Infinity };

/** How the AWS SDK connects to S3. */
export function sdkAgentsOf(server?: LocalServer) {
  const createConnection = server && ((options: NetConnectOpts) => server.guard(() => connect(options)));
  return {
    httpAgent: createConnection ? Object.assign(new HttpAgent(AGENT), { createConnection }) : AGENT,
    httpsAgent: AGENT,
  };
}

/** How undici connects to S3. */
export function connectorOf(server?: LocalServer, timeout?: number): buildConnector.connector {
  const open = buildConnector({ timeout }) as (...given: Parameters<buildConnector.connector>) => Socket;
  return server ? (...given) => server.guard(() => open(...given)) : open;
}
