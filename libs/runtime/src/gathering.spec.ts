import { Gathering } from './gathering';

/** Runs ten seconds on a made-up clock. `arrivals` is sorted, and `onAnswer` may add to it. */
function simulate(arrivals, writeMs, onAnswer = () => undefined) {
  const gathering = new Gathering();
  let [now, writes, items, waitedMs] = [0, 0, 0, 0];
  while (arrivals.length > 0 && now < 10_000) {
    now = Math.max(now, arrivals[0]);
    const wait = gathering.waitMs(now);
    if (wait >= 1) now += wait;
    const batch = arrivals.splice(0, arrivals.findLastIndex((at) => at <= now) + 1);
    if (wait >= 1) gathering.noteWait(batch.length, batch.at(-1), now);
    gathering.noteWrite(now);
    for (const at of batch) waitedMs += now - at;
    now += writeMs;
    writes++;
    items += batch.length;
    onAnswer(batch.length, now);
  }
  return { writes, items, meanWaitMs: waitedMs / items };
}

const every = (ms) => Array.from({ length: 10_000 / ms }, (_, index) => index * ms);

test('a steady flow of 500 a second is written about four at a time', () => {
  const { writes, items, meanWaitMs } = simulate(every(2), 1);
  expect(items / writes).toBeGreaterThan(3.9);
  expect(meanWaitMs).toBeLessThan(5);
});

test('an item that comes alone does not wait', () => {
  expect(simulate(every(10), 1).meanWaitMs).toBe(0);
});

test.each([1, 2, 8])('%i callers who await each answer keep their rate', (callers) => {
  const arrivals = Array.from({ length: callers }, () => 0);
  const { items } = simulate(arrivals, 1.5, (size, now) => arrivals.push(...Array(size).fill(now + 0.5)));
  expect(items).toBeGreaterThan(0.95 * callers * (10_000 / 2));
});
