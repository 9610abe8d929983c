import { RecentWork } from '@postern/runtime';
import fc from 'fast-check';
import { setImmediate } from 'node:timers/promises';
import { SplitWriter } from './split-writer';
import { Writer } from './writer';

const topic = { tenantOf: ({ tenant }) => tenant, encode: (items) => items.map((item) => ({ value: 'x', item })) };

/** Two real writers, on a broker that takes a request only when it is told to. */
function writers() {
  const [requests, written, busy] = [[], [], new Set()];
  const sendBatch = ({ topicMessages }) =>
    new Promise((answer) =>
      requests.push(() => {
        written.push(...topicMessages[0].messages[0].records.map(({ item }) => item));
        answer([{ topicName: 'topic', partition: 0 }]);
      }),
    );
  const cluster = {
    partitions: 1,
    names: { topic: () => 'topic' },
    limits: { of: () => Infinity },
    client: { producer: () => ({ connect: async () => undefined, sendBatch }) },
  };
  const half = () => new Writer(cluster, { lingerMs: () => 0 });
  const writer = new SplitWriter(half(), half(), { note() {}, isBusy: (tenant) => busy.has(tenant) });
  const append = (item, bytes = 0) => writer.append({ topic, item }, bytes);
  return { requests, written, busy, append };
}

test.each([
  ["a busy tenant's item", { tenant: 'busy' }, 0],
  ["another quiet tenant's very large body", { tenant: 'other' }, 1_000_000],
  ['a large retry', {}, 10_000],
])("a quiet tenant's body of 50 KB is written while the write of %s hangs", async (_, item, bytes) => {
  const { requests, written, busy, append } = writers();
  busy.add('busy');
  void append(item, bytes);
  while (requests.length < 1) await setImmediate();
  const quiet = append({ tenant: 'quiet' }, 50_000);
  while (requests.length < 2) await setImmediate();
  requests[1]();
  await quiet;
  expect(written).toEqual([{ tenant: 'quiet' }]);
});

test('a few bodies of some size make their tenant busy', () => {
  const half = () => ({ append: jest.fn(() => Promise.resolve()), holdUntil() {} });
  const [quiet, busy] = [half(), half()];
  const writer = new SplitWriter(quiet, busy, new RecentWork(() => 0));
  for (let count = 0; count < 10; count++) void writer.append({ topic, item: { tenant: 'a' } }, 200_000);
  expect([quiet, busy].map(({ append }) => append.mock.calls.length)).toEqual([7, 3]);
});

test("each tenant's items keep their order, however it changes sides and whichever request is answered first", async () => {
  const step = fc.record({
    tenant: fc.constantFrom('a', 'b', 'c'),
    isBusy: fc.boolean(),
    bytes: fc.constantFrom(0, 250_000, 250_000, 250_000, 1_500_000),
    turns: fc.nat(2),
    answered: fc.nat(4),
  });
  const keepsOrder = async (steps) => {
    const { requests, written, busy, append } = writers();
    for (const [number, { tenant, isBusy, bytes, turns, answered }] of steps.entries()) {
      busy[isBusy ? 'add' : 'delete'](tenant);
      void append({ tenant, number }, bytes);
      for (let turn = 0; turn < turns; turn++) await setImmediate();
      requests.splice(answered, 1)[0]?.();
    }
    while (written.length < steps.length) await setImmediate().then(() => requests.pop()?.());
    for (const tenant of 'abc') {
      const numbers = written.filter((item) => item.tenant === tenant).map(({ number }) => number);
      expect(numbers).toEqual(numbers.toSorted((x, y) => x - y));
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), keepsOrder), {
    seed: 1,
    numRuns: 300,
  });
});
