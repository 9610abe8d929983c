import { CpuBackoff } from './cpu-backoff';

function backoffWith(times) {
  const clock = { now: 0 };
  return { clock, backoff: new CpuBackoff({ take: () => times }, () => clock.now) };
}

test.each([
  { waitedMs: 0, backoffMs: 0 },
  { waitedMs: 6, backoffMs: 0 },
  { waitedMs: 10, backoffMs: 20 },
  { waitedMs: 500, backoffMs: 60 },
])(
  'after running for 10 ms and waiting for $waitedMs, a thread backs off for $backoffMs',
  ({ waitedMs, backoffMs }) => {
    expect(backoffWith({ ranMs: 10, waitedMs }).backoff.leftMs()).toBe(backoffMs);
  },
);

test('callers share one backoff, and have time to work before the next', () => {
  const { clock, backoff } = backoffWith({ ranMs: 1, waitedMs: 500 });
  const leftAt = (now) => {
    clock.now = now;
    return backoff.leftMs();
  };
  expect([0, 45, 60, 69, 70].map(leftAt)).toEqual([60, 15, 0, 0, 60]);
});

test('where the cores stay short, work goes on for half of the time', () => {
  const { clock, backoff } = backoffWith({ ranMs: 1, waitedMs: 500 });
  let stoppedMs = 0;
  for (; clock.now < 100_000; clock.now++) if (backoff.leftMs() > 0) stoppedMs++;
  expect(stoppedMs / clock.now).toBeCloseTo(0.5, 1);
});
