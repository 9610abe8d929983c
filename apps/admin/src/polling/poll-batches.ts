import { Injectable } from '@nestjs/common';
import { type PollAcknowledgement, type PollAnswer, pollLingerMs, PollStore } from '@postern/database';
import { FairLimiter, OverShare } from '@postern/domain';
import { Batcher } from '@postern/runtime';

/** This bounds the size of one statement's result. */
const MAX_POLLS_AT_ONCE = 128;
/** Acknowledgements are counted by their ids, and each costs as much as this many more. */
const IDS_OF_A_CALL = 10;
const [IDS_AT_ONCE, MAX_WAITING_IDS] = [10_000, 100_000];

interface Poll {
  webhookId: string;
  limit: number;
  /** How many statements have had no room for its answer. */
  timesPutOff: number;
}

/** Serves the polls of many webhooks with one statement, and their acknowledgements with another. */
@Injectable()
export class PollBatches {
  private readonly polls = new Batcher<Poll & { answer?: PollAnswer }>({
    lingerMs: pollLingerMs,
    maxBytes: MAX_POLLS_AT_ONCE,
    write: async (polls) => {
      // A statement's room goes to its first polls.
      polls.sort((a, b) => b.timesPutOff - a.timesPutOff);
      const answers = await this.store.take(polls);
      polls.forEach((poll, index) => (poll.answer = answers[index]));
    },
  });
  private readonly acknowledgements = new Batcher<PollAcknowledgement & { held?: string[] }>({
    lingerMs: pollLingerMs,
    write: async (all) => {
      const held = await this.store.acknowledge(all);
      all.forEach((acknowledgement, index) => (acknowledgement.held = held[index]));
    },
  });
  private readonly pollTurns = new FairLimiter(2 * MAX_POLLS_AT_ONCE, MAX_POLLS_AT_ONCE);
  private readonly acknowledgementTurns = new FairLimiter(IDS_AT_ONCE, IDS_AT_ONCE);

  constructor(private readonly store: PollStore) {}

  /** Gives undefined where the statement had no room for the answer. Ask again then. */
  async take(tenantId: string, asked: Poll): Promise<PollAnswer | undefined> {
    const poll = { ...asked, answer: undefined };
    await this.pollTurns.run(tenantId, () => this.polls.add(poll, 1));
    return poll.answer;
  }

  /** Gives the ids of those that a poller still held. */
  async acknowledge(tenantId: string, webhookId: string, deliveryIds: string[]): Promise<string[]> {
    if (this.acknowledgementTurns.waitingOf(tenantId) >= MAX_WAITING_IDS)
      throw new OverShare('100,000 acknowledgements');
    const acknowledgement = { webhookId, deliveryIds, held: undefined as string[] | undefined };
    await this.acknowledgementTurns.run(
      tenantId,
      () => this.acknowledgements.add(acknowledgement),
      IDS_OF_A_CALL + deliveryIds.length,
    );
    return acknowledgement.held ?? [];
  }
}
