import type { IncomingMessage, Server } from 'node:http';
import type { Socket } from 'node:net';
import { bytesOfHeaders } from './open-connections';
import { waitingRequestsOf } from './pipelining';

/** Room for a thousand recipients in a query. */
export const MAX_HEADER_BYTES = 128 * 1024;
/** Very short headers take about this many times their length once they are parsed. */
const PARSED_FACTOR = 8;

/** Node does not show that a request has begun until its headers have ended, so this private part is used. */
type ServerInternals = Record<symbol, { active(): { socket: Socket | null }[] } | undefined>;

/** The connections on which a request's headers or body are still arriving, or on which nothing has arrived yet. */
export function receivingSockets(server: Server): Set<Socket | null> {
  const key = Object.getOwnPropertySymbols(server).find(({ description }) => description === 'http.server.connections');
  const parsers = key && (server as unknown as ServerInternals)[key]?.active();
  return new Set(parsers?.map(({ socket }) => socket));
}

/** Estimates the memory that the headers on one HTTP connection take. It is asked once a second, not for each request. */
export class HeaderMemory {
  /** What had been read when the connection was last seen with no unfinished headers. */
  private finishedAt = 0;

  constructor(private readonly socket: Socket) {}

  /** `latest` is the last request whose headers have arrived, unless it has ended. */
  measure(isReceiving: boolean, latest?: IncomingMessage): number {
    const { bytesRead } = this.socket;
    const isInBody = latest?.complete === false;
    if (!isReceiving || isInBody) this.finishedAt = bytesRead;
    let bytes = Math.min(PARSED_FACTOR * (bytesRead - this.finishedAt), MAX_HEADER_BYTES);
    if (!latest) return bytes;
    const waiting = [...waitingRequestsOf(this.socket)];
    // The request that they wait for is no longer the latest, so it counts as the most that it could be.
    bytes += waiting.length > 0 ? MAX_HEADER_BYTES : bytesOf(latest);
    return waiting.reduce((sum, request) => sum + bytesOf(request), bytes);
  }
}

const bytesOf = ({ url = '', rawHeaders }: IncomingMessage): number => url.length + bytesOfHeaders(rawHeaders);
