import { Cluster, DeadlineProducer } from '@postern/kafka';
import { CONFIG_VERSIONS } from '@postern/messages';
import { Health, Settings } from '@postern/runtime';
import net from 'node:net';
import { Link } from './system/link';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();

test('a producer writes again after its link to Kafka went silent and came back', async () => {
  const settings = new Settings(postern.env);
  const link = await Link.to(settings.values.kafka_brokers[0].split(':')[1]);
  // The broker tells clients its own port, so a setting cannot lead them through the link.
  const { connect } = net;
  const detour = jest.spyOn(net, 'connect').mockImplementation((to, onConnect) => {
    // The link's own connections have no `onread`, and must reach the broker.
    const port = to.onread && to.port === link.targetPort ? link.port : to.port;
    return connect({ ...to, port }, onConnect);
  });
  const producer = new DeadlineProducer(new Cluster(settings, new Health()));
  const write = () => producer.send(CONFIG_VERSIONS, { tenant_id: 'none', version: 0 }).then(() => true);
  try {
    await write();
    link.blackHole();
    await expect(write()).rejects.toThrow('Kafka');
    link.restore();
    await until(write, 60_000);
  } finally {
    await link.close();
    await producer.onApplicationShutdown();
    detour.mockRestore();
  }
}, 90_000);
