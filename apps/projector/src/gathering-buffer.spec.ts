import { GatheringBuffer } from './gathering-buffer';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function newBuffer() {
  const sizes = [];
  const worker = new GatheringBuffer({ take: (jobs) => sizes.push(jobs.length), stop: async () => {} });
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
    worker.take(jobs(100, 'event', 1000));
    jest.advanceTimersByTime(100);
  }
  expect(sizes).toEqual([1000, 1000]);
});

test('large payloads go on at once', () => {
  const { worker, sizes } = newBuffer();
  worker.take(jobs(4, 'event', 1024 * 1024));
  expect([sizes, jest.getTimerCount()]).toEqual([[4], 0]);
});
