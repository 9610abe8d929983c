import { Pacer } from './pacer';
import { RecentWork } from './recent-work';

/** Its clock moves only while it pauses. */
function pacerWithClock() {
  const clock = { now: 0 };
  const now = () => clock.now;
  const pause = async (ms) => void (clock.now += Math.max(ms, 0));
  return { clock, pacer: new Pacer(new RecentWork(now), { pause }, now) };
}

test('a tenant that is alone never waits', async () => {
  const { clock, pacer } = pacerWithClock();
  for (let batch = 0; batch < 100; batch++) await pacer.next('busy', 1000);
  expect(clock.now).toBe(0);
});

test('beside a quiet tenant a flood starts slowly, and passes any rate within seconds', async () => {
  const { clock, pacer } = pacerWithClock();
  await pacer.next('quiet');
  const startedAt = [];
  while (startedAt.length < 500) await pacer.next('busy', 1000).then(() => startedAt.push(clock.now));
  expect(startedAt.filter((at) => at < 1000).length).toBeLessThan(20);
  expect(clock.now).toBeLessThan(5000);
});

test('a quiet tenant goes on while a busy one waits', async () => {
  const pacer = new Pacer(new RecentWork(() => 0), { pause: () => new Promise(() => undefined) });
  pacer.note('busy', 1000);
  pacer.note('quiet', 1);
  const both = ['busy', 'quiet'].map((tenantId) => pacer.next(tenantId).then(() => tenantId));
  expect(await Promise.race(both)).toBe('quiet');
});
