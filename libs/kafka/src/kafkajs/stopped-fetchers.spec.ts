import Runner from 'kafkajs/src/consumer/runner';
import { setImmediate } from 'node:timers/promises';
import { endFetchingOnStop } from './consumer-group';

endFetchingOnStop();

test('a consumer that is stopped while it adapts to a lost broker stops, and lets the process go on', async () => {
  let [brokerIds, lines] = [['0', '1'], 0];
  const answers = {};
  const consumerGroup = {
    connect: jest.fn(),
    joinAndSync: jest.fn(),
    heartbeat: jest.fn(),
    leave: jest.fn(),
    getNodeIds: () => brokerIds,
    fetch: (brokerId) => new Promise((resolve) => (answers[brokerId] = () => resolve([]))),
  };
  // A loop that never waits logs at each round, so this ends it.
  const debug = () => {
    if (++lines > 1000) throw new TypeError('The consumer is in a loop');
  };
  const logger = { namespace: () => logger, debug, info() {} };
  const onCrash = jest.fn();
  const options = { logger, consumerGroup, onCrash, instrumentationEmitter: { emit() {} }, concurrency: 1 };
  const runner = new Runner({ ...options, retry: { initialRetryTime: 1 } });
  await runner.start();

  brokerIds = ['0'];
  answers[0]();
  await setImmediate();
  const stopped = runner.stop();
  answers[1]();
  await stopped;

  expect(onCrash).not.toHaveBeenCalled();
  expect(consumerGroup.leave).toHaveBeenCalledTimes(1);
});
