import { type PartitionAssigner, PartitionAssigners } from 'kafkajs';

/** Sends a heartbeat, which keeps the session open while the group waits for this member. */
export type Heartbeat = () => Promise<void>;

/** Says whether to join. `isMember` is false at first, and where the group has gone on without this member. */
type BeforeJoin = (isMember: boolean, heartbeat: Heartbeat) => Promise<boolean>;

interface Group {
  memberId: string | null;
  assigners: { beforeJoin?: BeforeJoin }[];
  heartbeat(options: { interval: number }): Promise<void>;
  joinAndSync: (this: Group) => Promise<void>;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports
const { prototype } = require('kafkajs/src/consumer/consumerGroup') as { prototype: Group };
const { joinAndSync } = prototype;

prototype.joinAndSync = async function () {
  const joins = await this.assigners[0]?.beforeJoin?.(Boolean(this.memberId), () => this.heartbeat({ interval: 0 }));
  if (joins !== false) await joinAndSync.call(this);
};

/**
 * At a rebalance, Kafka takes a member's commits until it joins again, but kafkajs joins at once. This makes it wait
 * for the hook. The assigner carries the hook, as the one object of ours that reaches kafkajs's group.
 */
export const assignerWith =
  (beforeJoin: BeforeJoin): PartitionAssigner =>
  (config) => ({ ...PartitionAssigners.roundRobin(config), beforeJoin });
