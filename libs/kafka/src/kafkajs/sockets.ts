import { MINUTE } from '@postern/domain';
import type { LocalServer } from '@postern/process';
import type { ISocketFactory } from 'kafkajs';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { readWholeAnswers } from './whole-answers';

/**
 * Makes sockets whose `data` events are whole answers. A local server, which has no TLS, checks each one. The signal
 * ends them all for good: kafkajs would connect again for a call that is under way, which keeps the process running.
 */
export function socketsOf(signal: AbortSignal, server?: LocalServer): ISocketFactory {
  // A socket that is given the signal itself stays among its listeners after it has closed.
  const sockets = new Set<Socket>();
  signal.addEventListener('abort', () => sockets.forEach((socket) => socket.destroy(signal.reason as Error)));
  return ({ host, port, ssl, onConnect }) => {
    signal.throwIfAborted();
    const onread = readWholeAnswers(
      (answer) => socket.emit('data', answer),
      (error) => socket.destroy(error),
    );
    const options = { host, port, onread };
    // kafkajs's type leaves out that this is false or missing without TLS.
    const tls = ssl as typeof ssl | undefined;
    const open = () =>
      tls ? connectTls({ ...options, servername: isIP(host) ? undefined : host, ...tls }) : connect(options);
    const socket: Socket = server?.guard(open, onConnect) ?? open().once(tls ? 'secureConnect' : 'connect', onConnect);
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    return socket.setKeepAlive(true, MINUTE);
  };
}
