import fc from 'fast-check';
import produceRequest from 'kafkajs/src/protocol/requests/produce/v7/request';
import { encodeProduce } from './produce-request';

const text = fc.string({ unit: 'grapheme', maxLength: 80 });
const record = fc.record(
  {
    key: text,
    value: fc.oneof(text, fc.constant(null), fc.uint8Array({ maxLength: 20_000, size: 'max' }).map(Buffer.from)),
    headers: fc.dictionary(fc.constantFrom('topic', 'cause', 'größe'), text),
  },
  { requiredKeys: ['value'] },
);
const many = fc.constant(Array.from({ length: 200 }, () => ({ value: 'x' })));
const partition = fc.record({
  partition: fc.nat(30),
  records: fc.oneof(fc.array(record, { minLength: 1, maxLength: 4 }), many),
});
const topic = fc.record({
  topic: fc.constantFrom('postern.a', 'b'),
  partitions: fc.array(partition, { minLength: 1, maxLength: 3 }),
});

test("a request has the bytes that kafkajs's own encoder gives", async () => {
  const now = 1_800_000_000_000;
  const property = fc.asyncProperty(fc.array(topic, { minLength: 1, maxLength: 2 }), async (topics) => {
    const request = (messagesOf) => ({
      acks: -1,
      timeout: 10_000,
      topicData: topics.map(({ topic, partitions }) => ({
        topic,
        partitions: partitions.map(({ partition, records }) => ({
          partition,
          firstSequence: -1,
          messages: messagesOf(records),
        })),
      })),
    });
    const plain = request((records) => records.map((each) => ({ ...each, timestamp: now })));
    const { buffer: expected } = await produceRequest({ ...plain, producerEpoch: -1 }).encode();
    const actual = encodeProduce(
      request((records) => [{ records }]),
      now,
      (bytes) => Buffer.alloc(bytes, 'left over'),
    );
    // The leader's epoch is the broker's to set. kafkajs sends 0 where the protocol says -1.
    const differences = [...actual].flatMap((byte, at) => (byte === expected[at] ? [] : `${byte}/${expected[at]}`));
    expect(actual.length).toBe(expected.length);
    expect(differences).toEqual(topics.flatMap(({ partitions }) => partitions.flatMap(() => Array(4).fill('255/0'))));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
