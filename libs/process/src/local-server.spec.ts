import childProcess from 'node:child_process';
import { once } from 'node:events';
import { createServer, Socket } from 'node:net';
import { program } from '../../../tools/harness/programs';
import { Lsof, socketTable } from './listeners';
import { LocalServer } from './local-server';

async function listen(port = 0) {
  const listener = createServer((socket) => socket.on('error', () => undefined).end('Hello'));
  await once(listener.listen(port, '127.0.0.1'), 'listening');
  return { listener, port: listener.address().port };
}

const outcomeOf = (socket) => once(socket, 'data').then(String, ({ message }) => message);

const WAYS = [['lsof', () => new Lsof()], ...(process.platform === 'linux' ? [['/proc', () => socketTable]] : [])];

beforeAll(() => void program('lsof'));

test('connections that are made together share one run of lsof', async () => {
  const { listener, port } = await listen();
  const server = new LocalServer(port, process.geteuid(), new Lsof());
  await outcomeOf(server.connect());
  const runs = jest.spyOn(childProcess, 'spawnSync');
  const outcomes = await Promise.all([1, 2, 3].map(() => outcomeOf(server.connect())));
  expect([outcomes, runs.mock.calls.length]).toEqual([['Hello', 'Hello', 'Hello'], 1]);
  runs.mockRestore();
  listener.close();
});

describe.each(WAYS)('a connection to a local server, checked by %s,', (_, listeners) => {
  test("works where the server's user holds the port, and fails where another does", async () => {
    const { listener, port } = await listen();
    const other = process.geteuid() + 1;
    const outcomes = [process.geteuid(), other].map((uid) =>
      outcomeOf(new LocalServer(port, uid, listeners()).connect()),
    );
    expect(await Promise.all(outcomes)).toEqual(['Hello', `port ${port} is not held by user ${other}`]);
    listener.close();
  });

  test('fails if the port changed hands while it was made, and the next one works', async () => {
    const { listener: first, port } = await listen();
    const server = new LocalServer(port, process.geteuid(), listeners());
    const socket = server.guard(() => new Socket());
    first.close();
    const { listener } = await listen(port);
    expect(await outcomeOf(socket.connect(port, '127.0.0.1'))).toBe(`port ${port} has just changed hands`);
    expect(await outcomeOf(server.connect())).toBe('Hello');
    listener.close();
  });
});
