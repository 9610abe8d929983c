/** Work that runs in the background and must end before its owner stops. */
export class Tasks {
  // This is a count, because a busy Set keeps its deleted entries in memory until the next full collection.
  private running = 0;
  private waiting: (() => void)[] = [];

  constructor(private readonly onError: (error: unknown) => void) {}

  get size(): number {
    return this.running;
  }

  add(task: Promise<unknown>): void {
    this.running++;
    task.then(this.ended, this.failed);
  }

  async settle(): Promise<void> {
    while (this.running > 0) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  private readonly failed = (error: unknown): void => {
    this.onError(error);
    this.ended();
  };

  private readonly ended = (): void => {
    if (--this.running === 0) for (const resolve of this.waiting.splice(0)) resolve();
  };
}
