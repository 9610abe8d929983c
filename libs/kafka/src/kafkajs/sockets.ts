import { MINUTE } from '@postern/domain';
import type { LocalServer } from '@postern/process';
import type { ISocketFactory } from 'kafkajs';
import { setMaxListeners } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { readWholeAnswers } from './whole-answers';

/**
 * Makes sockets whose `data` events are whole answers. A local server, which has no TLS, checks each one. The signal
 * ends them all for good: kafkajs would connect again for a call that is under way, which keeps the process running.
 */
export function socketsOf(signal: AbortSignal, server?: LocalServer): ISocketFactory {
  setMaxListeners(0, signal);
  return ({ host, port, ssl, onConnect }) => {
    signal.throwIfAborted();
    const onread = readWholeAnswers(
      (answer) => socket.emit('data', answer),
      (error) => socket.destroy(error),
    );
    const options = { host, port, onread, signal };
    // kafkajs's type leaves out that this is false or missing without TLS.
    const tls = ssl as typeof ssl | undefined;
    const open = () =>
      tls ? connectTls({ ...options, servername: isIP(host) ? undefined : host, ...tls }) : connect(options);
    const socket: Socket = server?.guard(open, onConnect) ?? open().once(tls ? 'secureConnect' : 'connect', onConnect);
    return socket.setKeepAlive(true, MINUTE);
  };
}
