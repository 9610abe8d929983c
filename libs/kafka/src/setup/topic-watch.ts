import { LastingFault } from '@postern/domain';
import { TOPICS } from '@postern/messages';
import type { Admin } from 'kafkajs';
import type { Names } from '../names';
import { lossesOf } from './topic-risks';
import { describeTopics } from './topic-setup';

/** Notices when someone changes a topic, under a running service, so that it can lose records. */
export class TopicWatch {
  fault?: LastingFault;

  constructor(
    private readonly admin: Admin,
    private readonly names: Names,
  ) {}

  /** Throws the fault for as long as there is one. Where the brokers do not answer, the last result stays. */
  async check(): Promise<void> {
    const states = await describeTopics(this.admin, this.names).catch(() => undefined);
    if (states) {
      const unsafe = TOPICS.flatMap((topic) => {
        const losses = lossesOf(topic, states.get(topic));
        return losses.length > 0 ? `${this.names.topic(topic)} (${losses.join('; ')})` : [];
      });
      this.fault =
        unsafe.length > 0 ? new LastingFault('Kafka', `can lose records of ${unsafe.join(', ')}`) : undefined;
    }
    if (this.fault) throw this.fault;
  }
}
