import { MINUTE } from '@postern/domain';
import type { ISocketFactory } from 'kafkajs';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { readWholeAnswers } from './whole-answers';

/** Makes sockets whose `data` events are whole answers. `guard` may check where a socket has arrived. */
export function socketsOf(guard = (open: () => Socket) => open()): ISocketFactory {
  return ({ host, port, ssl, onConnect }) => {
    const onread = readWholeAnswers(
      (answer) => socket.emit('data', answer),
      (error) => socket.destroy(error),
    );
    const options = { host, port, onread };
    // kafkajs's type leaves out that this is false or missing without TLS.
    const tls = ssl as typeof ssl | undefined;
    const socket: Socket = guard(() =>
      tls ? connectTls({ ...options, servername: isIP(host) ? undefined : host, ...tls }) : connect(options),
    );
    socket.once(tls ? 'secureConnect' : 'connect', () => socket.destroyed || onConnect());
    return socket.setKeepAlive(true, MINUTE);
  };
}
