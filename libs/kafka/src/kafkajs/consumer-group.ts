/* eslint-disable @typescript-eslint/no-require-imports */
import { type Batch, type Cluster, KafkaJSError, type PartitionAssigner, PartitionAssigners } from 'kafkajs';

export interface Joining {
  /** False at first, and where the group has gone on without this member. */
  isMember: boolean;
  /** Keeps the session open while the group waits for this member. */
  heartbeat: () => Promise<void>;
  /** Takes a member out of the group. */
  dismiss: (memberId: string) => Promise<unknown>;
}

export interface Fetching {
  brokerId: string;
  hasPausedPartitions: () => boolean;
  fetch: (maxWaitMs: number, minBytes: number) => Promise<Batch[]>;
}

interface GroupHooks {
  /** Says whether to join. */
  beforeJoin: (joining: Joining) => Promise<boolean>;
  fetch: (fetching: Fetching) => Promise<Batch[]>;
}

interface Coordinator {
  leaveGroup(member: { groupId: string; memberId: string }): Promise<unknown>;
}

interface Group {
  cluster: Cluster;
  groupId: string;
  memberId: string | null;
  assigners: Partial<GroupHooks>[];
  lastRequest: number;
  heartbeat: (this: Group, options: { interval: number }) => Promise<void>;
  joinAndSync: (this: Group) => Promise<void>;
  fetch: (this: Group, brokerId: string) => Promise<Batch[]>;
  paused(): { partitions: number[] }[];
}

interface Runner {
  running: boolean;
  fetch: (this: Runner, brokerId: string) => Promise<Batch[]>;
}

const { prototype } = require('kafkajs/src/consumer/consumerGroup') as { prototype: Group };
const { prototype: runner } = require('kafkajs/src/consumer/runner') as { prototype: Runner };

/** kafkajs times heartbeats by the wall clock, so after that is set back it sends none until it has caught up. */
export function steadyHeartbeats(): void {
  const { heartbeat } = prototype;
  prototype.heartbeat = function (options) {
    if (this.lastRequest > Date.now()) this.lastRequest = 0;
    return heartbeat.call(this, options);
  };
}

/** At a rebalance, Kafka takes a member's commits until it joins again, but kafkajs joins at once. This makes it wait. */
export function waitBeforeJoining(): void {
  const { joinAndSync } = prototype;
  prototype.joinAndSync = async function () {
    const { cluster, groupId } = this;
    const joins = await this.assigners[0]?.beforeJoin?.({
      isMember: Boolean(this.memberId),
      heartbeat: () => this.heartbeat({ interval: 0 }),
      dismiss: async (memberId) =>
        ((await cluster.findGroupCoordinator({ groupId })) as unknown as Coordinator).leaveGroup({ groupId, memberId }),
    });
    if (joins !== false) await joinAndSync.call(this);
  };
}

/** kafkajs fetches again at once, and always with the same wait. This leaves both to the hook. */
export function paceFetches(): void {
  const { fetch } = prototype;
  prototype.fetch = function (brokerId) {
    const fetching: Fetching = {
      brokerId,
      hasPausedPartitions: () => this.paused().some(({ partitions }) => partitions.length > 0),
      // The brokers share these two fields, so a fetch may get another broker's, which changes only how long it waits.
      fetch: (maxWaitTime, minBytes) => fetch.call(Object.assign(this, { maxWaitTime, minBytes }), brokerId),
    };
    return this.assigners[0]?.fetch?.(fetching) ?? fetch.call(this, brokerId);
  };
}

/**
 * When the brokers change, kafkajs ends its fetch loops and starts new ones, even if it was stopped in between. Their
 * fetches then return at once, so they never let the process do anything else. A fetch that fails ends them.
 */
export function endFetchingOnStop(): void {
  const { fetch } = runner;
  runner.fetch = function (brokerId) {
    return this.running ? fetch.call(this, brokerId) : Promise.reject(new KafkaJSError('The consumer has stopped'));
  };
}

/** The assigner carries the hooks, as the one object of ours that reaches kafkajs's group. */
export const assignerWith =
  (hooks: GroupHooks): PartitionAssigner =>
  (config) => ({ ...PartitionAssigners.roundRobin(config), ...hooks });
