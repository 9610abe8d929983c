import { DEAD_LETTER_HEADER_BYTES, DEAD_LETTERS, type Topic, TOPICS } from '@postern/messages';
import { durableConfigOf, replicasFor, type TopicConfig } from './topic-config';

/** A topic as the brokers describe it. Some hosted brokers leave out the settings that they do not have. */
export interface TopicState {
  config: TopicConfig;
  replicas: number;
}

/** The ways in which a topic that someone else made or changed can lose records, or refuse them, each with its fix. */
export function risksOf(topic: Topic<unknown>, all: Map<Topic<unknown>, TopicState>, brokers: number): string[] {
  const { config = {}, replicas = 0 } = all.get(topic) ?? {};
  const risks = [
    ...lossesAt(replicas, topic, config),
    ...tooLow(config, 'max.message.bytes', bytesNeededBy(topic, all)),
  ];
  const wanted = replicasFor(brokers);
  if (replicas < wanted) risks.push(`the replication factor is ${replicas}: reassign it to ${wanted} replicas`);
  return risks;
}

/** The risks that stop a running service. A topic that is being given more replicas is as safe as it was with one. */
export function lossesOf(
  topic: Topic<unknown>,
  { config, replicas }: TopicState = { config: {}, replicas: 0 },
): string[] {
  return lossesAt(String(config['flush.messages']) === '1' ? 1 : replicas, topic, config);
}

function lossesAt(replicas: number, topic: Topic<unknown>, config: TopicConfig): string[] {
  const { 'min.insync.replicas': inSync, ...durable } = durableConfigOf(replicas);
  const exact = {
    ...(topic.holds === 'work' && { 'retention.ms': -1 }),
    'retention.bytes': -1,
    'cleanup.policy': 'delete',
    ...durable,
  };
  return [
    ...Object.entries(exact)
      .filter(([name, value]) => name in config && String(config[name]) !== String(value))
      .map(([name, value]) => fix(config, name, value)),
    ...tooLow(config, 'min.insync.replicas', Number(inSync)),
  ];
}

const fix = (config: TopicConfig, name: string, value: unknown) =>
  `${name} is ${String(config[name])}: set it to ${String(value)}`;
const tooLow = (config: TopicConfig, name: string, least: number) =>
  Number(config[name]) < least ? [`${fix(config, name, least)} or more`] : [];

/** Any record that another topic has taken can become a dead letter. Only one from an outside producer is cut to size. */
function bytesNeededBy(topic: Topic<unknown>, all: Map<Topic<unknown>, TopicState>): number {
  if (topic !== DEAD_LETTERS) return topic.largestItemBytes;
  const limits = TOPICS.filter((other) => other !== DEAD_LETTERS && !other.hasOutsideProducers).map(
    (other) => Number(all.get(other)?.config['max.message.bytes']) || 0,
  );
  return Math.max(topic.largestItemBytes, Math.max(...limits) + DEAD_LETTER_HEADER_BYTES);
}
