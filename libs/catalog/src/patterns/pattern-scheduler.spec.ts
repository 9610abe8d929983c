import { PatternScheduler } from './pattern-scheduler';
import { PatternThreads } from './pattern-threads';

test.each([`*a${'?'.repeat(40)}b`, 'a'.repeat(299) + 'b'])(
  'a flood of tests of a simple pattern lets other tenants pass, and each gets its answer',
  async (pattern) => {
    const scheduler = new PatternScheduler(() => 0);
    const [busy, quiet] = [scheduler.runnerOf('busy'), scheduler.runnerOf('quiet')];
    const count = pattern.startsWith('*') ? 40 : 4000;
    let answered = 0;
    const flood = Array.from({ length: count }, (_, index) =>
      busy.matchesAny(pattern, ['a'.repeat(299) + 'ab'[index % 2]]).finally(() => answered++),
    );
    await new Promise((resolve) => setTimeout(resolve));
    expect(await quiet.matchesAny('*@a.test', ['x@a.test'])).toBe(true);
    expect(answered).toBeLessThan(count / 2);
    expect(await Promise.all(flood)).toEqual(flood.map((_, index) => index % 2 === 1));
  },
);

test.each(['a*', 'a'])('the simple pattern %s runs in a thread only on a long text', async (pattern) => {
  const ask = jest.spyOn(PatternThreads.prototype, 'ask').mockResolvedValue(false);
  const runner = new PatternScheduler().runnerOf('tenant');
  for (const length of [2000, 2001]) await runner.matchesAny(pattern, ['b'.repeat(length)]);
  expect(ask.mock.calls).toEqual([['tenant', { pattern, texts: ['b'.repeat(2001)] }, undefined]]);
  ask.mockRestore();
});

test('a slow match has other threads than the quick ones', async () => {
  const ask = jest.spyOn(PatternThreads.prototype, 'ask').mockResolvedValue(false);
  const runner = new PatternScheduler().runnerOf('tenant');
  await runner.matchesAny({ regex: 'casino' }, ['b']);
  for (const length of [100_000, 1_000_000]) await runner.matchesAny('*casino*', ['b'.repeat(length)]);
  expect(ask.mock.contexts.map((threads) => threads === ask.mock.contexts[0])).toEqual([true, true, false]);
  ask.mockRestore();
});

test('a pattern is inspected once for all long texts', async () => {
  const ask = jest.spyOn(PatternThreads.prototype, 'ask').mockResolvedValue({ cost: 5 });
  const runner = new PatternScheduler().runnerOf('tenant');
  for (const letter of 'abc') await runner.matchesAny({ regex: 'casino' }, [letter.repeat(3000)]);
  expect(ask.mock.calls.map(([, { texts }]) => texts?.[0][0])).toEqual([undefined, 'a', 'b', 'c']);
  ask.mockRestore();
});
