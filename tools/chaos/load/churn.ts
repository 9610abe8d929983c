import { fraction } from '@postern/domain';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** The share of requests that meet each way of closing. */
const SHARE = 0.01;
const LONGEST_IDLE_MS = 200;

/** Closes connections as real servers do. None of it is a failed attempt, so none may use one up. */
export class Churn {
  private draws = 0;
  private readonly requests = new WeakMap<Socket, number>();

  constructor(
    private readonly seed: string,
    private readonly onDrop: () => void,
  ) {}

  /** Says whether the request goes on to the endpoint. */
  admits({ socket }: IncomingMessage, response: ServerResponse): boolean {
    // The sender cannot be answered on a connection that is closing, so it must send this again.
    if (socket.writableEnded) return false;
    const number = (this.requests.get(socket) ?? 0) + 1;
    this.requests.set(socket, number);
    const way = this.draw() / SHARE;
    // As if the server had closed an idle connection just as this request left.
    if (way < 1 && number > 1) {
      this.close(socket);
      return false;
    }
    if (way < 2) {
      const closeIfIdle = () => this.requests.get(socket) === number && this.close(socket);
      response.once('finish', () => setTimeout(closeIfIdle, 5 + this.draw() * LONGEST_IDLE_MS));
    } else if (way < 3) {
      response.setHeader('connection', 'close');
    } else if (way < 4) {
      // Right behind the answer, and unannounced.
      response.once('finish', () => socket.end());
    }
    return true;
  }

  private close(socket: Socket): void {
    if (socket.destroyed || socket.writableEnded) return;
    this.onDrop();
    if (this.draw() < 0.5) socket.resetAndDestroy();
    else socket.destroy();
  }

  private draw(): number {
    return fraction(`${this.seed} churn`, this.draws++);
  }
}
