import { DAY, messageOf } from '@postern/domain';
import { type Topic, TOPICS } from '@postern/messages';
import { logger, type Settings, SetupError } from '@postern/runtime';
import { type Admin, type ConfigEntries, ConfigResourceTypes, ConfigSource } from 'kafkajs';
import { isRefusal } from '../errors';
import type { Names } from '../names';
import { entriesOf, replicasFor, type TopicConfig } from './topic-config';
import { createTopics } from './topic-creation';
import { risksOf, type TopicState } from './topic-risks';

interface DescribedTopic extends TopicState {
  entries: ConfigEntries[];
  partitions: number;
}

const valuesOf = (entries: ConfigEntries[]): TopicConfig =>
  Object.fromEntries(entries.map(({ configName, configValue }) => [configName, configValue]));

/** Creates the topics that are missing, and refuses to go on if one can lose records or cannot hold the largest. */
export async function setUpTopics(admin: Admin, settings: Settings, names: Names): Promise<void> {
  const partitions = settings.values.kafka_partitions;
  const brokers = (await admin.describeCluster()).brokers.length;
  await createTopics(admin, settings, names, replicasFor(brokers));

  const states = await describeTopics(admin, names);
  for (const [topic, state] of states) {
    if (state.partitions === partitions) continue;
    throw new SetupError(
      `${names.topic(topic)} has ${state.partitions} partitions, but POSTERN_KAFKA_PARTITIONS is ${partitions}. docs/deploying.md says how to change the count.`,
    );
  }
  const unsafe = TOPICS.flatMap((topic) => {
    const risks = risksOf(topic, states, brokers);
    return risks.length > 0 ? `${names.topic(topic)} can lose or refuse records. ${risks.join('; ')}.` : [];
  });
  if (unsafe.length > 0)
    throw new SetupError(`${unsafe.join(' ')} docs/deploying.md lists the settings of the topics.`);

  for (const [topic, { entries }] of states) {
    if (topic.holds === 'history') await applyRetention(admin, settings, names.topic(topic), entries);
  }
}

export async function describeTopics(admin: Admin, names: Names): Promise<Map<Topic<unknown>, DescribedTopic>> {
  const { topics } = await admin.fetchTopicMetadata({ topics: TOPICS.map((topic) => names.topic(topic)) });
  const states = new Map<Topic<unknown>, DescribedTopic>();
  for (const [topic, entries] of await describeConfigs(admin, names)) {
    const placed = topics.find(({ name }) => name === names.topic(topic))?.partitions ?? [];
    const replicas = Math.min(...placed.map(({ replicas }) => replicas.length));
    states.set(topic, { config: valuesOf(entries), entries, replicas, partitions: placed.length });
  }
  return states;
}

/** Gives every setting of each topic, or only those that are named. */
export async function describeConfigs(
  admin: Admin,
  names: Names,
  configNames?: string[],
): Promise<Map<Topic<unknown>, ConfigEntries[]>> {
  const { resources } = await admin.describeConfigs({
    resources: TOPICS.map((topic) => ({ type: ConfigResourceTypes.TOPIC, name: names.topic(topic), configNames })),
    includeSynonyms: false,
  });
  const entries = new Map(resources.map(({ resourceName, configEntries }) => [resourceName, configEntries]));
  return new Map(TOPICS.map((topic) => [topic, entries.get(names.topic(topic)) ?? []]));
}

async function applyRetention(admin: Admin, settings: Settings, name: string, entries: ConfigEntries[]): Promise<void> {
  const days = settings.values.retention_days;
  const kept = Number(valuesOf(entries)['retention.ms']);
  if (kept === days * DAY) return;
  const isShorter = kept >= 0 && kept < days * DAY;
  // One replica that was started without the setting must not delete history.
  if (!settings.isGiven('retention_days') && !isShorter) return;
  // This call resets whatever it does not name.
  const own = valuesOf(entries.filter(({ configSource }) => configSource === ConfigSource.TOPIC_CONFIG));
  const configEntries = entriesOf({ ...own, 'retention.ms': days * DAY });
  try {
    await admin.alterConfigs({
      validateOnly: false,
      resources: [{ type: ConfigResourceTypes.TOPIC, name, configEntries }],
    });
    logger.info(`${name} now keeps records for ${days} days.`);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const problem = `POSTERN_RETENTION_DAYS did not reach ${name}: ${messageOf(error)}. Its retention.ms is ${kept}: set it to ${days * DAY} yourself.`;
    if (isShorter) throw new SetupError(problem);
    logger.warn(problem);
  }
}
