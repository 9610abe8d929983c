import { NestFactory } from '@nestjs/core';
import { Cluster, KafkaModule, ReadingModule, RetryingProducer, sizeOf, TopicReader } from '@postern/kafka';
import { CONFIG_VERSIONS } from '@postern/messages';
import { bootstrap, Settings } from '@postern/runtime';
import net from 'node:net';
import { usePostern } from './system/postern';

const postern = usePostern();

const open = () =>
  bootstrap(new Settings(postern.env), { imports: [KafkaModule, ReadingModule] }, (root, options) =>
    NestFactory.createApplicationContext(root, options),
  );

test('an application that has closed keeps no connection to Kafka, though calls were under way', async () => {
  const connect = jest.spyOn(net, 'connect');
  const app = await open();
  const [reader, { admin }] = [app.get(TopicReader), app.get(Cluster)];
  const calls = () => Promise.allSettled([reader.spans(CONFIG_VERSIONS), admin.describeCluster()]);
  const underWay = calls();
  await app.close();
  await Promise.all([underWay, calls()]);

  const sockets = connect.mock.results.map(({ value }) => value);
  connect.mockRestore();
  expect(sockets).not.toEqual([]);
  expect(sockets.filter(({ destroyed }) => !destroyed)).toHaveLength(0);
});

test('what a producer holds is written before the connections close', async () => {
  const [writing, reading] = [await open(), await open()];
  const stored = async () => sizeOf(await reading.get(TopicReader).spans(CONFIG_VERSIONS));
  const before = await stored();
  const written = writing.get(RetryingProducer).send(CONFIG_VERSIONS, { tenant_id: 'none', version: 0 });
  await writing.close();
  await written;
  expect(await stored()).toBe(before + 1);
  await reading.close();
});
