import { DAY, HOUR } from '@postern/domain';
import { DEAD_LETTERS, type Topic } from '../topics';

/** A writer's batch, with one item of the largest size on top, fits with room to spare. */
const MAX_RECORD_BYTES = 8 * 1024 * 1024;

export type TopicConfig = Record<string, string | number>;

export const replicasFor = (brokers: number): number => Math.min(brokers, 3);

export function configOf(topic: Topic<unknown>, replicas: number, retentionDays: number) {
  return {
    'retention.ms': topic.holds === 'work' ? -1 : retentionDays * DAY,
    'retention.bytes': -1,
    'cleanup.policy': 'delete',
    // Only whole segments are freed, so they are kept small.
    'segment.bytes': 256 * 1024 * 1024,
    'segment.ms': topic.holds === 'work' ? HOUR : DAY,
    'max.message.bytes': topic === DEAD_LETTERS ? 2 * MAX_RECORD_BYTES : MAX_RECORD_BYTES,
    // The broker unpacks whatever a platform's producer compressed, so that every client can read it.
    'compression.type': 'uncompressed',
    'min.insync.replicas': replicas >= 3 ? 2 : 1,
    'unclean.leader.election.enable': 'false',
    // With too few replicas to stand in for it, only fsync makes an acknowledgement hold.
    ...(replicas < 3 && { 'flush.messages': 1 }),
  };
}

/** The ways in which a topic that someone else made or changed can lose records, or refuse them. */
export function risksOf(topic: Topic<unknown>, actual: TopicConfig, replicas: number, brokers: number): string[] {
  const wanted: TopicConfig = configOf(topic, replicas, 0);
  const exact = ['retention.bytes', 'cleanup.policy', 'unclean.leader.election.enable'];
  if (topic.holds === 'work') exact.push('retention.ms');
  if ('flush.messages' in wanted) exact.push('flush.messages');
  const unsafe = [
    ...exact.filter((name) => String(actual[name]) !== String(wanted[name])),
    ...['max.message.bytes', 'min.insync.replicas'].filter((name) => Number(actual[name]) < Number(wanted[name])),
  ];
  // Some hosted brokers leave out the settings that they do not have.
  const risks = unsafe
    .filter((name) => name in actual)
    .map((name) => `${name} is ${String(actual[name])}, not ${String(wanted[name])}`);
  if (replicas < replicasFor(brokers)) risks.push(`the replication factor is ${replicas}, not ${replicasFor(brokers)}`);
  return risks;
}
