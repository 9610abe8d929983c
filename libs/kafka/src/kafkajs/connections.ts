/* eslint-disable @typescript-eslint/no-require-imports */
import { onEachTick, TICK_MS } from '@postern/runtime';
import { KafkaJSConnectionError } from 'kafkajs';

interface RequestQueue {
  inflight: Map<number, { requestTimeout: number; waitedMs?: number; timeoutRequest(): void }>;
  pending: unknown[];
  closeSocket?: () => void;
  isConnected(): boolean;
  destroy: (this: RequestQueue) => void;
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
  scheduleRequestTimeoutCheck: (this: RequestQueue) => void;
}

interface Connection {
  requestQueue: RequestQueue;
  socket: { destroy(error: Error): void };
  isConnected(): boolean;
  connectionStatus: string;
  chunks: Buffer[];
  bytesBuffered: number;
  processData: (this: Connection, chunk: Buffer) => void;
  connect: (this: Connection) => Promise<unknown>;
  failIfNotConnected: (this: Connection) => void;
}

const { prototype: queue } = require('kafkajs/src/network/requestQueue') as { prototype: RequestQueue };
const { prototype: connection } = require('kafkajs/src/network/connection') as { prototype: Connection };

/**
 * kafkajs keeps a socket whose request timed out, so a link that went silent is used until TCP gives up, many minutes
 * later. This closes it. It also counts the ticks of a timer, where kafkajs reads the wall clock: a jump forward would
 * give up all requests under way, and their records would be written twice.
 */
export function closeOnTimeout(): void {
  // One timer serves all connections, because an idle process pays for each time that it wakes.
  const watched = new Set<RequestQueue>();
  let stopTicking: (() => void) | undefined;
  queue.scheduleRequestTimeoutCheck = function () {
    this.destroy();
    if (watched.size === 0) stopTicking = onEachTick(() => watched.forEach(countTick));
    watched.add(this);
  };

  const { destroy } = queue;
  queue.destroy = function () {
    destroy.call(this);
    watched.delete(this);
    if (watched.size === 0) stopTicking?.();
  };

  const { connect } = connection;
  connection.connect = function () {
    this.requestQueue.closeSocket = () => this.socket.destroy(new Error('a request timed out'));
    // kafkajs would read the new socket's first answer as the rest of one that the old socket left unfinished.
    if (!this.isConnected()) Object.assign(this, { chunks: [], bytesBuffered: 0, bytesNeeded: 4 });
    return connect.call(this);
  };
}

function countTick(requests: RequestQueue): void {
  // A broker answers in order, so only the oldest request shows that it is silent.
  const [oldest] = requests.inflight.values();
  for (const request of requests.inflight.values()) {
    request.waitedMs = (request.waitedMs ?? 0) + TICK_MS;
    if (request.waitedMs <= request.requestTimeout) continue;
    request.timeoutRequest();
    if (request === oldest) requests.closeSocket?.();
  }
  if (!requests.isConnected()) requests.destroy();
}

/**
 * kafkajs closes a broken connection once no request waits on it, and goes on giving it requests meanwhile. With a
 * steady flow of them it never closes, and so never connects again. This refuses them, as a closed connection would.
 */
export function refuseWhileClosing(): void {
  const { failIfNotConnected } = connection;
  connection.failIfNotConnected = function () {
    if (this.connectionStatus === 'disconnecting') throw new KafkaJSConnectionError('The connection is closing');
    failIfNotConnected.call(this);
  };
}

/** kafkajs joins each answer to the empty rest of the one before, which copies it. */
export function keepAnswersUncopied(): void {
  const { processData } = connection;
  connection.processData = function (chunk) {
    processData.call(this, chunk);
    if (this.bytesBuffered === 0) this.chunks = [];
  };
}

/** kafkajs re-arms a 1 ms timer for each connection even when no request waits, which keeps an idle core busy. */
export function stopIdleTimer(): void {
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) schedule.call(this);
  };
}
