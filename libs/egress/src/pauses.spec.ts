import { Pauses } from './pauses';

afterEach(() => {
  jest.restoreAllMocks();
  jest.useRealTimers();
});

test('time without requests needs no timer and is no pause, and a pause after it still counts', () => {
  jest.useFakeTimers();
  let hasRequests = true;
  const pauses = new Pauses(() => hasRequests);
  pauses.watch();
  hasRequests = false;
  jest.advanceTimersByTime(60_000);
  expect(jest.getTimerCount()).toBe(0);

  hasRequests = true;
  const before = pauses.watch();
  jest.advanceTimersByTime(1000);
  expect(pauses.look()).toBe(before);
  jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 1000);
  expect(pauses.look() - before).toBeGreaterThanOrEqual(900);
});
