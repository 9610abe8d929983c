import { once } from 'node:events';
import { connect } from 'node:net';
import { receiver } from '../../../test/egress/receivers';
import { Connection } from './connections';
import { isClosure } from './faults';

test('a request whose connection closes before it is written fails as a closure, and is not tried for ever', async () => {
  const { port, url } = await receiver();
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  const { client } = new Connection(new URL(url).origin, socket);
  const post = () => client.request({ method: 'POST', path: '/', body: '{}' });
  await (await post()).body.text();
  await once(socket.destroy(), 'close');
  expect(isClosure(await post().catch((error) => error))).toBe(true);
});
