import { once } from 'node:events';
import { createServer, Socket } from 'node:net';
import { LocalServer } from './local-server';

async function listen(port = 0) {
  const listener = createServer((socket) => socket.on('error', () => undefined).end('Hello'));
  await once(listener.listen(port, '127.0.0.1'), 'listening');
  return { listener, port: listener.address().port };
}

const outcomeOf = (socket) => once(socket, 'data').then(String, ({ message }) => message);

(process.platform === 'linux' ? describe : describe.skip)('a connection to a local server', () => {
  test("works where the server's user holds the port, and fails where another does", async () => {
    const { listener, port } = await listen();
    const other = process.geteuid() + 1;
    const outcomes = [process.geteuid(), other].map((uid) => outcomeOf(new LocalServer(port, uid).connect()));
    expect(await Promise.all(outcomes)).toEqual(['Hello', `port ${port} is not held by user ${other}`]);
    listener.close();
  });

  test('fails if the port changed hands while it was made, and the next one works', async () => {
    const { listener: first, port } = await listen();
    const server = new LocalServer(port, process.geteuid());
    const socket = server.guard(() => new Socket());
    first.close();
    const { listener } = await listen(port);
    expect(await outcomeOf(socket.connect(port, '127.0.0.1'))).toBe(`port ${port} has just changed hands`);
    expect(await outcomeOf(server.connect())).toBe('Hello');
    listener.close();
  });
});
