import { Unavailable } from '@postern/domain';
import createRetry from 'kafkajs/src/retry';
import createSend from 'kafkajs/src/producer/sendMessages';
import { sendConfirmed } from './confirmed';

const BATCH = [{ topic: 'a', messages: [0, 1].map((partition) => ({ partition, value: 'x' })) }];
const ignore = () => undefined;

/** kafkajs's own sending, over two brokers. The second is dead, and its partition moves after this many tries. */
function losingALeader(tries: number) {
  const written: number[] = [];
  const produce = async ({ topicData: [{ topic, partitions }] }) => {
    written.push(...partitions.map(({ partition }) => partition));
    return { topics: [{ topicName: topic, partitions }] };
  };
  const refuse = async () => {
    await new Promise(setImmediate);
    tries--;
    throw Object.assign(new Error('refused'), { name: 'KafkaJSConnectionError', retriable: true });
  };
  const brokers = [produce, refuse].map((produce, nodeId) => ({ nodeId, produce }));
  const cluster = {
    ...{ refreshMetadata: ignore, refreshMetadataIfNecessary: ignore, addMultipleTargetTopics: ignore },
    isConnected: () => true,
    findTopicPartitionMetadata: () => [{ partitionId: 0 }, { partitionId: 1 }],
    findBroker: ({ nodeId }) => brokers[nodeId],
    findLeaderForPartitions: (_topic, ids: string[]) =>
      tries > 0 ? Object.fromEntries(ids.map((id) => [id, [Number(id)]])) : { 0: ids.map(Number) },
  };
  const idle = new Proxy({}, { get: () => ignore });
  const retrier = createRetry({ retries: 2, initialRetryTime: 1 });
  const partitioner = ({ message }) => message.partition;
  const sendMessages = createSend({ logger: idle, eosManager: idle, cluster, partitioner, retrier });
  const send = (topicMessages) =>
    sendMessages({ acks: -1, topicMessages }).catch((error) => Promise.reject(new Unavailable('Kafka', error)));
  return { send, written };
}

test('a partition whose leader moved to a broker that had answered is written, which kafkajs omits', async () => {
  const [bare, confirmed] = [losingALeader(1), losingALeader(1)];
  await bare.send(BATCH);
  await sendConfirmed(confirmed.send, BATCH);
  expect([bare.written, confirmed.written]).toEqual([[0], [0, 1]]);
});

test('while one broker stays down, another is not sent its records again and again', async () => {
  const { send, written } = losingALeader(12);
  await sendConfirmed(send, BATCH);
  expect(written).toEqual([0, 0, 1]);
});

test('nothing more is sent once the caller has given up', async () => {
  const { send, written } = losingALeader(3);
  await expect(sendConfirmed(send, BATCH, AbortSignal.abort())).rejects.toThrow(Unavailable);
  expect(written).toEqual([0]);
});
