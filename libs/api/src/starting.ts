import { currentFaults } from '@postern/runtime';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { ConnectionGuard } from './connection-guard';
import { openConnections } from './open-connections';

const STARTING = {
  type: 'about:blank',
  title: 'Service Unavailable',
  status: 503,
  detail: 'Postern is starting, or waiting for a service that it depends on. Send it again shortly.',
};

function answerTo(path?: string): [status: number, body: object] {
  if (path === '/healthz') return [200, { status: 'ok' }];
  if (path === '/readyz') return [503, { status: 'failing', failing: ['starting', ...currentFaults()] }];
  return [503, STARTING];
}

/**
 * Holds the HTTP port while the service waits for its dependencies, so that an orchestrator does not take it for dead.
 * Returns a function that frees the port again.
 */
export async function answerWhileStarting(
  host: string,
  port: number,
  stallSeconds: number,
  connections = openConnections,
): Promise<() => Promise<unknown>> {
  const server = createServer((request, response) => {
    const [status, body] = answerTo(request.url?.split('?')[0]);
    const type = body === STARTING ? 'application/problem+json' : 'application/json';
    response.writeHead(status, { 'content-type': type, ...(status === 503 && { 'retry-after': '5' }) });
    response.end(JSON.stringify(body));
  });
  // The wait can last as long as an outage, so the limits on connections apply to it too.
  new ConnectionGuard(connections).watch(server, stallSeconds);
  await once(server.listen(port, host), 'listening');
  return () => {
    server.close().closeAllConnections();
    return once(server, 'close');
  };
}
