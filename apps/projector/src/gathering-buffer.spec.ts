import { EventRate } from './event-rate';
import { GatheringBuffer } from './gathering-buffer';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function newBuffer(rate = new EventRate()) {
  const sizes = [];
  const worker = new GatheringBuffer(rate, { take: (jobs) => sizes.push(jobs.length), stop: async () => {} });
  return { worker, sizes };
}

const jobs = (count, kind, bytes = 0) => Array(count).fill({ item: { kind, body: Buffer.alloc(bytes) } });

test('a few events wait only a moment, and changes alone do not wait', () => {
  const { worker, sizes } = newBuffer();
  worker.take(jobs(900, 'change'));
  worker.take(jobs(3, 'event'));
  jest.advanceTimersByTime(10);
  expect(sizes).toEqual([900, 3]);
});

test('a steady stream of events is gathered for a second at a time', () => {
  const { worker, sizes } = newBuffer();
  for (let fetch = 0; fetch < 20; fetch++) {
    worker.take(jobs(200, 'event', 1000));
    jest.advanceTimersByTime(100);
  }
  expect(sizes).toEqual([2000, 2000]);
});

test('a stream that is spread over many partitions is gathered too, and the wait ends soon after it', () => {
  const rate = new EventRate();
  const buffers = Array.from({ length: 24 }, () => newBuffer(rate));
  for (let event = 0; event < 2000; event++) {
    buffers[event % 24].worker.take(jobs(1, 'event', 1000));
    jest.advanceTimersByTime(2);
  }
  expect(Math.max(...buffers.map(({ sizes }) => sizes.length))).toBeLessThanOrEqual(12);
  jest.advanceTimersByTime(4000);
  expect(rate.waitMs).toBeLessThan(1);
});

test('large payloads go on at once', () => {
  const { worker, sizes } = newBuffer();
  worker.take(jobs(4, 'event', 1024 * 1024));
  expect([sizes, jest.getTimerCount()]).toEqual([[4], 0]);
});
