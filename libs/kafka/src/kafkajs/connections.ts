/* eslint-disable @typescript-eslint/no-require-imports */
import { KafkaJSConnectionError } from 'kafkajs';

const TICK_MS = 250;

interface RequestQueue {
  inflight: Map<number, { requestTimeout: number; waitedMs?: number; timeoutRequest(): void }>;
  pending: unknown[];
  requestTimeoutIntervalId?: NodeJS.Timeout;
  closeSocket?: () => void;
  isConnected(): boolean;
  destroy(): void;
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
  queue.scheduleRequestTimeoutCheck = function () {
    this.destroy();
    this.requestTimeoutIntervalId = setInterval(() => {
      // A broker answers in order, so only the oldest request shows that it is silent.
      const [oldest] = this.inflight.values();
      for (const request of this.inflight.values()) {
        request.waitedMs = (request.waitedMs ?? 0) + TICK_MS;
        if (request.waitedMs <= request.requestTimeout) continue;
        request.timeoutRequest();
        if (request === oldest) this.closeSocket?.();
      }
      if (!this.isConnected()) this.destroy();
    }, TICK_MS);
  };

  const { connect } = connection;
  connection.connect = function () {
    this.requestQueue.closeSocket = () => this.socket.destroy(new Error('a request timed out'));
    // kafkajs would read the new socket's first answer as the rest of one that the old socket left unfinished.
    if (!this.isConnected()) Object.assign(this, { chunks: [], bytesBuffered: 0, bytesNeeded: 4 });
    return connect.call(this);
  };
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
