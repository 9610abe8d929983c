import fc from 'fast-check';
import { EventRate } from './event-rate';
import { QueuedRecordBuffer } from './queued-record-buffer';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function newBuffer() {
  const batches = [];
  const worker = new QueuedRecordBuffer(new EventRate(), {
    take: (jobs) => batches.push(jobs.map(({ position }) => position)),
    stop: async () => {},
  });
  return { worker, batches };
}

const job = (position, delivery_id, type) => ({
  position,
  item: { kind: 'change', delivery_id, type: `delivery.${type}` },
});

test("a delivery's first two records go on together, and others do not wait", () => {
  const { worker, batches } = newBuffer();
  worker.take([job(0, 'a', 'queued'), job(1, 'b', 'succeeded')]);
  jest.advanceTimersByTime(500);
  worker.take([job(2, 'a', 'succeeded')]);
  expect(batches).toEqual([[1], [0, 2]]);
});

test('so do two that came in the wrong order', () => {
  const { worker, batches } = newBuffer();
  worker.take([job(0, 'a', 'succeeded'), job(1, 'a', 'queued')]);
  expect(batches).toEqual([[1, 0]]);
});

test('every record goes on once, within a second', () => {
  const record = fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('queued', 'queued', 'held', 'succeeded'));
  const property = fc.property(fc.array(fc.tuple(fc.array(record), fc.nat(600))), (fetches) => {
    const { worker, batches } = newBuffer();
    let count = 0;
    for (const [records, pause] of fetches) {
      worker.take(records.map(([id, type]) => job(count++, id, type)));
      jest.advanceTimersByTime(pause);
    }
    jest.advanceTimersByTime(1000);
    expect(batches.flat().sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
    expect(jest.getTimerCount()).toBe(0);
  });
  fc.assert(property, { seed: 1 });
});
