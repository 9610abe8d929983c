import { Cluster } from '@postern/kafka';
import { CONFIG_VERSIONS, DEAD_LETTERS, LOG, TOPICS } from '@postern/messages';
import { Health, Settings } from '@postern/runtime';
import { eventually } from '../../harness/until';
import type { Fault } from './context';

const GARBAGE = Buffer.from([0xff, 0x00, 0x7b, 0x0a, 0xfe]);
const NEWER = '{"postern":3,"sections":[]}\n';
const UNREAD: unknown[] = [DEAD_LETTERS, CONFIG_VERSIONS, LOG];

/** Garbage, an empty record and one of a newer version, on every topic that is read. Each must become a dead letter. */
export const badRecords: Fault = async (context) => {
  const { deployment, ledger, recoveryMs } = context;
  const count = async () => (await deployment.operator().list('/v1/dead-letters')).length;
  const topicMessages = TOPICS.filter((topic) => !UNREAD.includes(topic)).map((topic) => ({
    topic: topic.name,
    messages: [GARBAGE, null, NEWER].map((value) => ({ value })),
  }));
  const expected = (await count()) + topicMessages.flatMap(({ messages }) => messages).length;
  const { client, partitions } = new Cluster(new Settings(deployment.postern.env), new Health());
  const partition = Math.floor(context.draw() * partitions);
  const producer = client.producer({ createPartitioner: () => () => partition });
  await producer.connect();
  await producer.sendBatch({ topicMessages }).finally(() => producer.disconnect());
  if (!(await eventually(async () => (await count()) >= expected, recoveryMs)))
    ledger.violate('recovery', `There are ${await count()} dead letters, not ${expected}`);
};
