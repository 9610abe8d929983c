import { estimate } from './estimate';

const cpu = {
  ingest: 90,
  router: 20,
  dispatcher: 80,
  'retry-scheduler': 0,
  projector: 25,
  admin: 1,
  kafka: 20,
  postgres: 40,
};
const bytes = { history: 2000, work: 2500, tables: 1500, wal: 3000 };

test('a small rate gets the least that survives a failure', () => {
  expect(estimate({ cpu, bytes }, 1000)).toMatchObject({ 'Replicas of ingest': 2, Partitions: 24, 'Kafka brokers': 3 });
});

test('a large rate is sized by whichever of processors and disks runs out first', () => {
  expect(estimate({ cpu, bytes }, 100_000)).toMatchObject({
    'Replicas of ingest': 15,
    'Replicas of dispatcher': 14,
    'Replicas of admin': 2,
    Partitions: 28,
    'Kafka brokers': 12,
    'Kafka writes, MB a second': 1350,
    'Kafka storage, GB a day': 51_840,
    'Postgres cores': 7,
    'Postgres write-ahead log, MB a second': 300,
    'Postgres storage, GB a day': 12_960,
  });
  expect(estimate({ cpu: { ...cpu, kafka: 300 }, bytes }, 100_000)['Kafka brokers']).toBe(19);
});
