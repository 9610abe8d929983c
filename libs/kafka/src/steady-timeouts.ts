const TICK_MS = 250;

interface Request {
  requestTimeout: number;
  waitedMs?: number;
  timeoutRequest(): void;
}

interface RequestQueue {
  inflight: Map<number, Request>;
  requestTimeoutIntervalId?: NodeJS.Timeout;
  isConnected(): boolean;
  destroy(): void;
  scheduleRequestTimeoutCheck: (this: RequestQueue) => void;
}

/**
 * kafkajs times requests by the wall clock, so a jump forward gives up all that are under way, and their records are
 * written twice. This counts the ticks of a timer instead.
 */
export function steadyTimeouts(): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { prototype } = require('kafkajs/src/network/requestQueue') as { prototype: RequestQueue };
  prototype.scheduleRequestTimeoutCheck = function () {
    this.destroy();
    this.requestTimeoutIntervalId = setInterval(() => {
      for (const request of this.inflight.values()) {
        request.waitedMs = (request.waitedMs ?? 0) + TICK_MS;
        if (request.waitedMs > request.requestTimeout) request.timeoutRequest();
      }
      if (!this.isConnected()) this.destroy();
    }, TICK_MS);
  };
}
