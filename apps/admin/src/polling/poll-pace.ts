import type { PollAnswer } from '@postern/database';
import type { Webhook } from '@postern/domain';

export const GATHER_MS = 100;
/** Reading this much costs more than the calls that carry it. */
const LARGE_ANSWER_LENGTH = 256 * 1024;

type Limits = Pick<Webhook, 'id' | 'max_concurrency' | 'ordered'>;

interface Gathering {
  /** How many more offers would make a large answer. */
  missing: number;
  end?: () => void;
  ended?: Promise<void>;
}

/**
 * A poll and its acknowledgement cost as much as many of the messages in them. So after a small answer, the webhook's
 * next poll lets messages gather, until there are enough for a large one. A poller that is behind is therefore not slowed.
 */
export class PollPace {
  private readonly gatherings = new Map<string, Gathering>();

  turnOf(webhookId: string): Promise<void> | undefined {
    return this.gatherings.get(webhookId)?.ended;
  }

  noteOffers(webhookId: string, count: number): void {
    const gathering = this.gatherings.get(webhookId);
    if (gathering && (gathering.missing -= count) <= 0) gathering.end?.();
  }

  /** Offers count from before `take`, since it may not see those that are made meanwhile. */
  async observe(
    { id, max_concurrency, ordered }: Limits,
    limit: number,
    take: () => Promise<PollAnswer | undefined>,
  ): Promise<PollAnswer | undefined> {
    // An ordering key's next message is offered only after the acknowledgement, so nothing of it can gather.
    if (ordered || this.gatherings.has(id)) return take();
    const enough = Math.min(limit, max_concurrency) / 2;
    const gathering: Gathering = { missing: enough };
    this.gatherings.set(id, gathering);
    try {
      const answer = await take();
      const isSmall = answer?.count && answer.count < enough && answer.messages.length < LARGE_ANSWER_LENGTH;
      if (isSmall && gathering.missing > 0) this.gather(id, gathering);
      return answer;
    } finally {
      if (!gathering.ended) this.gatherings.delete(id);
    }
  }

  private gather(webhookId: string, gathering: Gathering): void {
    gathering.ended = new Promise((resolve) => {
      gathering.end = () => {
        clearTimeout(timer);
        this.gatherings.delete(webhookId);
        resolve();
      };
      const timer = setTimeout(gathering.end, GATHER_MS);
    });
  }
}
