import type { PollAnswer } from '@postern/database';
import type { Webhook } from '@postern/domain';

export const GATHER_MS = 100;
/** Reading this much costs more than the calls that carry it. */
const LARGE_ANSWER_LENGTH = 256 * 1024;

type Limits = Pick<Webhook, 'id' | 'max_concurrency' | 'ordered'>;

/**
 * A poll and its acknowledgement cost as much as a dozen of the messages in them. So after a small answer, the webhook's
 * next poll lets messages gather. A poller that is behind gets large answers, and is never slowed.
 */
export class PollPace {
  private readonly gathering = new Map<string, Promise<void>>();

  turnOf(webhookId: string): Promise<void> | undefined {
    return this.gathering.get(webhookId);
  }

  noteAnswer(webhook: Limits | undefined, { count, messages }: PollAnswer, limit: number): void {
    // An ordering key's next message is offered only after the acknowledgement, so nothing of it can gather.
    if (!webhook || webhook.ordered || count === 0) return;
    const { id, max_concurrency } = webhook;
    const isLarge = count >= Math.min(limit, max_concurrency) / 2 || messages.length >= LARGE_ANSWER_LENGTH;
    if (isLarge || this.gathering.has(id)) return;
    const gathered = new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    this.gathering.set(
      id,
      gathered.then(() => void this.gathering.delete(id)),
    );
  }
}
