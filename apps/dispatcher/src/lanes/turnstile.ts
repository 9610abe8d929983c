import Denque from 'denque';

/** Enough to keep a core busy between two looks at the sockets. */
const PER_TURN = 64;
const RETRY_MS = 20;

/**
 * Limits the requests that start in one turn of the event loop, so that answers are read between them. Thousands
 * started together would each need a connection of their own, and would all be slower for it. Lanes take turns.
 */
export class Turnstile {
  private readonly waiting = new Denque<() => void>();
  private passed = 0;
  private isCalling = false;

  /** It stays shut while outcomes cannot be recorded, since all that is sent meanwhile may be sent again. */
  constructor(private readonly canRecord: () => boolean) {}

  /** Whether this process, or Kafka, is what deliveries wait for. */
  get isCrowded(): boolean {
    return !this.waiting.isEmpty();
  }

  get isOpen(): boolean {
    return this.passed < PER_TURN && (this.isCalling || !this.isCrowded);
  }

  pass(): void {
    if (this.passed++ === 0) setImmediate(this.turn);
  }

  /** For a caller that found it closed. */
  queue(wake: () => void): void {
    this.waiting.push(wake);
  }

  private readonly turn = (): void => {
    if (!this.canRecord()) {
      this.passed = PER_TURN;
      setTimeout(this.turn, RETRY_MS);
      return;
    }
    this.passed = 0;
    this.isCalling = true;
    while (this.passed < PER_TURN && this.isCrowded) this.waiting.shift()?.();
    this.isCalling = false;
  };
}
