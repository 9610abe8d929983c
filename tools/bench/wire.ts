import type { Socket } from 'node:net';

/** Calls back with each HTTP/1.1 message on the socket. Raw sockets keep the driver's own share of the cores small. */
export function onMessages(socket: Socket, handle: (head: string, body: string) => void): void {
  let pending = '';
  let needed = 0;
  socket.setNoDelay(true).on('error', () => socket.destroy());
  socket.on('data', (chunk: Buffer) => {
    pending += chunk.toString('latin1');
    for (let split; pending.length >= needed && (split = pending.indexOf('\r\n\r\n')) >= 0; needed = 0) {
      const head = pending.slice(0, split);
      needed = split + 4 + Number(/content-length: *(\d+)/i.exec(head)?.[1] ?? 0);
      if (pending.length < needed) return;
      const body = pending.slice(split + 4, needed);
      pending = pending.slice(needed);
      handle(head, body);
    }
  });
}
