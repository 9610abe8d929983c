import { EventEmitter } from 'node:events';
import { PartitionDispatcher } from './partition-dispatcher';

beforeEach(() => jest.useFakeTimers({ doNotFake: ['performance'] }));
afterEach(() => jest.useRealTimers());

/** Takes over a partition that has one delivery in Kafka. */
function takeOver() {
  const calls = [];
  let answer;
  const catalog = { changes: new EventEmitter(), webhooks: new Map(), demandFresh: () => Promise.resolve() };
  const queue = {
    webhookBacklog: { recover: () => calls.push('recover') },
    add: () => calls.push('add'),
    configure: () => undefined,
    check: () => undefined,
    isIdle: () => false,
  };
  const dispatcher = new PartitionDispatcher(
    { signal: new AbortController().signal } as never,
    catalog as never,
    {} as never,
    () => queue as never,
    new Promise((resolve) => (answer = resolve)),
    { isLoaded: true, load: () => Promise.resolve() } as never,
  );
  dispatcher.take([{ item: { webhook_id: 'w' }, position: 0 }] as never);
  return { calls, answer };
}

test('after a takeover, deliveries from Kafka wait until the backlog is known', async () => {
  const { calls, answer } = takeOver();
  await jest.advanceTimersByTimeAsync(500);
  answer(['w']);
  await jest.advanceTimersByTimeAsync(0);
  expect(calls).toEqual(['recover', 'add']);
});

test('they go on while Postgres does not answer, and the backlog is recovered once it does', async () => {
  const { calls, answer } = takeOver();
  await jest.advanceTimersByTimeAsync(2000);
  expect(calls).toEqual(['add']);
  answer(['w']);
  await jest.advanceTimersByTimeAsync(0);
  expect(calls).toEqual(['add', 'recover']);
});

test('only the tenant whose configuration the catalog lacks waits for it, and it keeps its order', async () => {
  const [added, refreshes] = [[], []];
  const catalog = {
    changes: new EventEmitter(),
    webhooks: new Map(),
    version: 1,
    demandFresh: () => new Promise((resolve) => refreshes.push(resolve)),
  };
  const dispatcher = new PartitionDispatcher(
    { signal: new AbortController().signal } as never,
    catalog as never,
    {} as never,
    () => ({ add: ({ position }) => added.push(position), configure: () => undefined }) as never,
    Promise.resolve([]),
    { load: () => Promise.resolve() } as never,
  );
  const refreshTo = async (version) => {
    await jest.advanceTimersByTimeAsync(0);
    catalog.version = version;
    refreshes.shift()();
    await jest.advanceTimersByTimeAsync(0);
  };
  const jobOf = (position, tenant_id, config_version) => ({ position, item: { tenant_id, config_version } });
  await refreshTo(1);

  dispatcher.take([
    jobOf(0, 'changed', 2),
    jobOf(1, 'changed', 3),
    jobOf(2, 'changed', 1),
    jobOf(3, 'other', 1),
  ] as never);
  await jest.advanceTimersByTimeAsync(0);
  expect(added).toEqual([3]);
  await refreshTo(2);
  expect(added).toEqual([3, 0]);
  await refreshTo(3);
  expect(added).toEqual([3, 0, 1, 2]);
});
