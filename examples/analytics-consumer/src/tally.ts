/** The fields of the log that this program reads. docs/log.schema.json has them all. */
export interface LogRecord {
  id: string;
  type: string;
  at: string;
  webhook_id: string;
  duration_ms?: number;
}

interface Attempt {
  webhookId: string;
  at: number;
  succeeded: boolean;
  ms: number;
}

/** The attempts of a sliding window. They are kept by record id, so one that is written twice counts once. */
export class Tally {
  private readonly attempts = new Map<string, Attempt>();

  constructor(private readonly windowMs: number) {}

  add({ id, type, at, webhook_id, duration_ms = 0 }: LogRecord, now: number): void {
    const succeeded = type === 'delivery.succeeded';
    const time = Date.parse(at);
    if ((succeeded || type === 'delivery.attempt_failed') && time > now - this.windowMs) {
      this.attempts.set(id, { webhookId: webhook_id, at: time, succeeded, ms: duration_ms });
    }
  }

  forgetOld(now: number): void {
    for (const [id, { at }] of this.attempts) if (at <= now - this.windowMs) this.attempts.delete(id);
  }

  report(now: number) {
    this.forgetOld(now);
    const byWebhook = new Map<string, Attempt[]>();
    for (const attempt of this.attempts.values()) {
      const attempts = byWebhook.get(attempt.webhookId) ?? [];
      attempts.push(attempt);
      byWebhook.set(attempt.webhookId, attempts);
    }
    return Object.fromEntries([...byWebhook].map(([webhookId, attempts]) => [webhookId, summarize(attempts)]));
  }
}

function summarize(attempts: Attempt[]) {
  const times = attempts.map(({ ms }) => ms).sort((a, b) => a - b);
  const percentile = (share: number) => times[Math.ceil(share * times.length) - 1];
  return {
    attempts: attempts.length,
    success_rate: attempts.filter(({ succeeded }) => succeeded).length / attempts.length,
    latency_ms: { p50: percentile(0.5), p99: percentile(0.99) },
  };
}
