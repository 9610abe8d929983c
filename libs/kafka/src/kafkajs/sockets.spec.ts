import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:net';
import { socketsOf } from './sockets';

test('the signal ends the open sockets, holds none that has closed, and lets no new one open', async () => {
  const server = createServer((socket) => socket.resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const closing = new AbortController();
  const factory = socketsOf(closing.signal);
  const open = () => factory({ host: '127.0.0.1', port: server.address().port, onConnect() {} });
  const [closed, kept] = [open(), open()];
  await once(closed.end(), 'close');
  expect(getEventListeners(closing.signal, 'abort')).toHaveLength(1);

  const destroyClosed = jest.spyOn(closed, 'destroy');
  closing.abort();
  expect(await once(kept, 'error')).toMatchObject([{ name: 'AbortError' }]);
  expect(destroyClosed).not.toHaveBeenCalled();
  expect(open).toThrow('aborted');
  server.close();
});
