import { LocalServer } from '@postern/process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { codeOf, readIfPresent } from './home/files';

export const LOOPBACK = '127.0.0.1';
// Most well-known servers have their defaults below this.
const LOWEST_PORT = 12_000;

export interface Reservation {
  readonly port: number;
  readonly release: () => void;
}

/** The error code that listening there gives, if any. */
async function listenErrorCode(host: string, port: number): Promise<string | undefined> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(port, host), 'listening');
    await once(server.close(), 'close');
    return undefined;
  } catch (error) {
    return codeOf(error);
  }
}

/** Throws, naming the setting to change, unless a listener can bind there. */
export async function checkListener(hostSetting: string, host: string, setting: string, port: string): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    throw new Error(`${setting} must be a port number, up to 65535, not ${JSON.stringify(port)}.`);
  }
  const fault = await listenErrorCode(host, Number(port));
  if (fault === 'EADDRINUSE') throw new Error(`Port ${port} on ${host} is taken. Free it, or set ${setting}.`);
  if (fault === 'EACCES') throw new Error(`This user may not listen on port ${port}. Set ${setting} to 1024 or more.`);
  if (fault) throw new Error(`Cannot listen on ${host} (${fault}). Set ${hostSetting} to an address of this machine.`);
}

/** The user whom this process and the Java servers run as. */
export const OWN_UID = process.geteuid?.() ?? 0;

/** Says whether this system shows who holds a port, through `/proc` or `lsof`. */
export async function showsPortOwners(): Promise<boolean> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, LOOPBACK), 'listening');
  const isShown = new LocalServer((server.address() as AddressInfo).port, OWN_UID).isListening();
  server.close();
  return isShown;
}

/** Connects to a server that runs as this user. Where the system shows it, no other user's program is reached. */
export async function connectorTo(port: number): Promise<(onConnect?: () => void) => Socket> {
  const server = new LocalServer(port, OWN_UID);
  const isShown = await showsPortOwners();
  return (onConnect) => (isShown ? server.connect(onConnect) : connect(port, LOOPBACK, onConnect));
}

export async function acceptsConnections(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/**
 * A server binds its port seconds after the choice, and leaves it free while it restarts. So a stack holds the UDP port
 * of the same number, which every other stack respects, whoever runs it, and which the kernel frees after a crash.
 */
async function tryReserve(port: number): Promise<Reservation | undefined> {
  const udpSocket = createSocket('udp4').unref();
  try {
    const bound = once(udpSocket, 'listening');
    udpSocket.bind(port, LOOPBACK);
    await bound;
    if (!(await listenErrorCode(LOOPBACK, port))) return { port, release: () => void udpSocket.close() };
  } catch (error) {
    if (codeOf(error) !== 'EADDRINUSE') throw error;
  }
  udpSocket.close();
  return undefined;
}

/** The ports that the kernel never gives to an outgoing connection, unless it may give out all. */
function nonEphemeralPorts(): number[] {
  const range = readIfPresent('/proc/sys/net/ipv4/ip_local_port_range') ?? '49152 65535';
  const [low = 0, high = 0] = range.trim().split(/\s+/).map(Number);
  const all = Array.from({ length: 65_536 - LOWEST_PORT }, (_, index) => LOWEST_PORT + index);
  const outsideRange = all.filter((port) => port < low || port > high);
  return outsideRange.length >= 100 ? outsideRange : all;
}

/** Reserves a free loopback port: `preferred` if it can be had, and never one of `avoid`. */
export async function reservePort(preferred?: number, avoid: readonly number[] = []): Promise<Reservation> {
  const candidates = nonEphemeralPorts();
  for (let tries = 0; tries < 1000; tries++) {
    const port = (tries === 0 ? preferred : undefined) ?? candidates[randomInt(candidates.length)];
    const reservation = port === undefined || avoid.includes(port) ? undefined : await tryReserve(port);
    if (reservation) return reservation;
  }
  throw new Error(`Found no free port on ${LOOPBACK}.`);
}
