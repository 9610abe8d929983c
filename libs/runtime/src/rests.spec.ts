import { Rests } from './rests';

function restsWith(times) {
  const clock = { now: 0 };
  return { clock, rests: new Rests({ take: () => times }, () => clock.now) };
}

test.each([
  { waitedMs: 0, restMs: 0 },
  { waitedMs: 6, restMs: 0 },
  { waitedMs: 10, restMs: 20 },
  { waitedMs: 500, restMs: 60 },
])('after running for 10 ms and waiting for $waitedMs, a thread rests for $restMs', ({ waitedMs, restMs }) => {
  expect(restsWith({ ranMs: 10, waitedMs }).rests.leftMs()).toBe(restMs);
});

test('callers share one rest, and have time to work before the next', () => {
  const { clock, rests } = restsWith({ ranMs: 1, waitedMs: 500 });
  const leftAt = (now) => {
    clock.now = now;
    return rests.leftMs();
  };
  expect([0, 45, 60, 69, 70].map(leftAt)).toEqual([60, 15, 0, 0, 60]);
});

test('where the cores stay short, work goes on for half of the time', () => {
  const { clock, rests } = restsWith({ ranMs: 1, waitedMs: 500 });
  let restedMs = 0;
  for (; clock.now < 100_000; clock.now++) if (rests.leftMs() > 0) restedMs++;
  expect(restedMs / clock.now).toBeCloseTo(0.5, 1);
});
