import { once } from 'node:events';
import https from 'node:https';
import net from 'node:net';
import { Unavailable } from '@postern/domain';
import { generate } from 'selfsigned';
import { closed, listen, openEgress, rawReceiver, receiver } from '../../../test/egress/receivers';
import { Connections } from './connections';
import { blame } from './faults';

const tenant = { loopback: false };

describe('the guard, end to end', () => {
  it.each(['http://127.0.0.1', 'https://127.0.0.1', 'http://localhost', 'https://inside.test'])(
    'opens no connection to %s for a tenant',
    async (origin) => {
      const { port, sockets } = await receiver();
      const { send } = openEgress({ lookup: async () => ['127.0.0.1'] });
      expect(await send(`${origin}:${port}/`, tenant)).toMatchObject({ failure: 'blocked' });
      expect(await send(`http://localhost:${port}/`)).toMatchObject({ status: 200 });
      expect(sockets).toHaveLength(1);
    },
  );

  it('does not lend a connection to a webhook that may not reach loopback', async () => {
    const { port } = await receiver();
    const { send } = openEgress({ allowedNetworks: ['127.0.0.2'], lookup: async () => ['127.0.0.1'] });
    expect(await send(`http://hook.test:${port}/`)).toMatchObject({ status: 200 });
    expect(await send(`http://hook.test:${port}/`, tenant)).toMatchObject({ failure: 'blocked' });
  });

  it('connects to the address that it checked when a name changes between look-ups, and keeps it secret', async () => {
    const forbidden = await receiver();
    await receiver(
      (_, response) => response.writeHead(200, { connection: 'close' }).end(),
      '127.0.0.2',
      forbidden.port,
    );
    const lookup = jest.fn().mockResolvedValueOnce(['127.0.0.2']).mockResolvedValue(['127.0.0.1']);
    const { send } = openEgress({ allowedNetworks: ['127.0.0.2'], lookup });
    const url = `http://shifty.test:${forbidden.port}/`;
    expect(await send(url, tenant)).toMatchObject({ status: 200 });
    expect(await send(url, tenant)).toMatchObject({ failure: 'blocked', detail: expect.not.stringContaining('127.') });
    expect(forbidden.sockets).toHaveLength(0);
  });

  it("tries a name's permitted addresses in turn, of both families, and skips the others", async () => {
    const forbidden = await receiver();
    await receiver(undefined, '127.0.0.3', forbidden.port);
    const { send } = openEgress({
      allowedNetworks: ['127.0.0.2/31', '::1'],
      lookup: async () => ['127.0.0.1', '::1', '127.0.0.2', '127.0.0.3'],
    });
    expect(await send(`http://many.test:${forbidden.port}/`, tenant)).toMatchObject({ status: 200 });
    expect(forbidden.sockets).toHaveLength(0);
  });
});

describe('failures before an answer', () => {
  it('tells a refused connection, without the address', async () => {
    const { port, server } = await receiver();
    server.close();
    const outcome = await openEgress().send(`http://localhost:${port}/`);
    expect(outcome).toMatchObject({ failure: 'refused', detail: 'The connection was refused.' });
  });

  it('tells a name with no address from one that hangs, and dials nothing after the deadline', async () => {
    const { port, sockets } = await receiver();
    let answer;
    const lookup = async (host) => (host === 'none.test' ? [] : new Promise((resolve) => (answer = resolve)));
    const { send } = openEgress({ lookup });
    expect(await send('https://none.test/')).toMatchObject({
      failure: 'dns',
      detail: expect.stringMatching(/no addr/),
    });
    const outcome = await send(`http://slow.test:${port}/`, { timeoutMs: 50 });
    expect(outcome).toMatchObject({ failure: 'dns', detail: expect.stringContaining('within 0.05 s') });
    answer(['127.0.0.1']);
    await send(`http://localhost:${port}/`);
    expect(sockets).toHaveLength(1);
  });
});

describe('TLS', () => {
  async function secureReceiver(options = {}) {
    const name = [{ name: 'commonName', value: 'hook.test' }];
    const { cert, private: key } = await generate(name, { algorithm: 'sha256', ...options });
    const server = https.createServer({ cert, key }, (request, response) => response.end(request.socket.servername));
    return { cert, ...(await listen(server)) };
  }
  const lookup = async () => ['127.0.0.1'];

  it('names the host to the server, and keeps the connection', async () => {
    const { cert, port, sockets } = await secureReceiver();
    const { send } = openEgress({ lookup, ca: cert });
    for (const path of 'ab')
      expect(await send(`https://hook.test:${port}/${path}`)).toMatchObject({ body: 'hook.test' });
    expect(sockets).toHaveLength(1);
    sockets[0].destroy();
    expect(await send(`https://hook.test:${port}/`)).toMatchObject({ status: 200 });
  });

  const expired = { notBeforeDate: new Date('2020-01-01'), notAfterDate: new Date('2020-02-01') };
  it.each([
    ['self-signed', 'hook.test', false, {}],
    ['for another host name', 'other.test', true, {}],
    ['for another host name', '127.0.0.1', true, {}],
    ['expired', 'hook.test', true, expired],
  ])('refuses a certificate that is %s (%s)', async (detail, host, trusted, options) => {
    const { cert, port } = await secureReceiver(options);
    const outcome = await openEgress({ lookup, ca: trusted ? cert : undefined }).send(`https://${host}:${port}/`);
    expect(outcome).toMatchObject({ failure: 'tls', detail: expect.stringContaining(detail) });
  });

  it('tells a port that speaks plain HTTP', async () => {
    const outcome = await openEgress().send(`https://localhost:${(await receiver()).port}/`);
    expect(outcome).toMatchObject({ failure: 'tls', detail: 'The port does not speak TLS.' });
  });

  it('times out a handshake that hangs, and hangs up', async () => {
    const { port, sockets } = await rawReceiver(() => undefined);
    const outcome = await openEgress().send(`https://localhost:${port}/`, { timeoutMs: 500 });
    expect(outcome).toMatchObject({ failure: 'timeout', detail: expect.stringContaining('handshake') });
    await closed(sockets[0]);
  });
});

describe('neighbours and faults of our own', () => {
  it('serves a webhook while 300 requests to the same origin hang, and blames none of them at close', async () => {
    let hanging = 0;
    const { url, server, sockets } = await receiver((request, response) => {
      if (request.url === '/healthy') response.end();
      else if (++hanging === 300) server.emit('full');
    });
    const { egress, send } = openEgress();
    const hung = Array.from({ length: 300 }, () => send(url, { timeoutMs: 600_000 }).catch((error) => error));
    await once(server, 'full');
    expect(await send(`${url}healthy`)).toMatchObject({ status: 200 });

    await egress.close();
    for (const error of await Promise.all(hung)) expect(error).toBeInstanceOf(Unavailable);
    await Promise.all(sockets.map(closed));
    await expect(send(url)).rejects.toThrow(Unavailable);
  });

  it('does not blame the endpoint for a deadline that passed while this process was frozen', async () => {
    const sent = openEgress().send((await receiver()).url, { timeoutMs: 10 });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100);
    await expect(sent).rejects.toThrow('frozen');
  });

  it('gives the endpoint back the time for which this process stood still', async () => {
    const { url } = await receiver((_, response) => setTimeout(() => response.end(), 200));
    const sent = openEgress().send(url, { timeoutMs: 1500 });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1400);
    expect(await sent).toMatchObject({ status: 200 });
  });

  it('counts running out of descriptors or ports as ours, but not a lack of IPv6', () => {
    expect(blame({ code: 'EMFILE' }, 'connecting')).toBeInstanceOf(Unavailable);
    expect(blame({ code: 'EADDRNOTAVAIL', address: '127.0.0.1' }, 'connecting')).toBeInstanceOf(Unavailable);
    expect(blame({ code: 'EADDRNOTAVAIL', address: '::1' }, 'connecting')).toMatchObject({ failure: 'connection' });
  });

  it('forgets an origin with its last connection, and retires a connection that is old', async () => {
    const { url, port } = await receiver();
    const connections = new Connections();
    const [young, old] = [0, 1].map(() => connections.adopt(url, net.connect(port, '127.0.0.1')));
    connections.release(young, young.expiresAt - 1);
    connections.release(old, old.expiresAt + 1);
    expect([young.socket.destroyed, old.socket.destroyed, connections.origins]).toEqual([false, true, 1]);
    await once(young.socket.destroy(), 'close');
    expect(connections.origins).toBe(0);
  });
});
