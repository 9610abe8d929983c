import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';

const CLIENT = { client_id: 'postern', client_secret: 'a secret: with+odd%characters' };

// The package is an ES module, so it runs in a process of its own.
const SCRIPT = `
  import { createServer } from 'node:http';
  import Provider from 'oidc-provider';
  const server = createServer().listen(Number(process.argv[1]), '127.0.0.1', () => {
    const origin = 'http://127.0.0.1:' + server.address().port;
    const provider = new Provider(origin, {
      clients: [{ ...${JSON.stringify(CLIENT)}, grant_types: ['client_credentials'], redirect_uris: [], response_types: [] }],
      scopes: ['hooks'],
      features: { clientCredentials: { enabled: true }, introspection: { enabled: true } },
    });
    server.on('request', provider.callback());
    process.send(origin);
  });
  process.on('disconnect', () => process.exit());`;

/**
 * Runs oidc-provider on loopback. `auth` is what a webhook needs to get its tokens. It keeps them in memory, so none
 * is active after a restart, which needs a port to be given.
 */
export async function startTokenServer(port = 0) {
  let child: ChildProcess;
  function start() {
    child = spawn(process.execPath, ['--input-type=module', '--eval', SCRIPT, String(port)], {
      cwd: __dirname,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    return once(child, 'message');
  }
  const [origin] = await start();
  return {
    auth: { type: 'oauth2', token_url: `${origin}/token`, scope: 'hooks', ...CLIENT },
    async introspect(token: string) {
      const body = new URLSearchParams({ token, ...CLIENT });
      return (await fetch(`${origin}/token/introspection`, { method: 'POST', body })).json();
    },
    stop: () => child.kill('SIGKILL'),
    restart: start,
  };
}
