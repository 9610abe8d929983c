/** Work that runs in the background and must end before its owner stops. */
export class Tasks {
  private readonly running = new Set<Promise<unknown>>();

  constructor(private readonly onError: (error: unknown) => void) {}

  add(task: Promise<unknown>): void {
    const tracked: Promise<unknown> = task.catch(this.onError).then(() => this.running.delete(tracked));
    this.running.add(tracked);
  }

  async settle(): Promise<void> {
    while (this.running.size > 0) await Promise.all(this.running);
  }
}
