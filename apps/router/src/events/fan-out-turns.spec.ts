import timers from 'node:timers/promises';
import { FanOutTurns } from './fan-out-turns';

afterEach(() => jest.restoreAllMocks());

test.each([
  { waitedMs: 10, rests: [] },
  { waitedMs: 15, rests: [30] },
  { waitedMs: 500, rests: [100] },
])('after running for 10 ms and waiting for $waitedMs, a large batch rests for $rests', async ({ waitedMs, rests }) => {
  const sleep = jest.spyOn(timers, 'setTimeout').mockResolvedValue(true);
  await new FanOutTurns({ take: () => ({ ranMs: 10, waitedMs }) }).next('busy', 500);
  expect(sleep.mock.calls.map(([ms]) => ms)).toEqual(rests);
});

test('a small batch goes on while a large one rests', async () => {
  jest.spyOn(timers, 'setTimeout').mockReturnValue(new Promise(() => undefined));
  const turns = new FanOutTurns({ take: () => ({ ranMs: 10, waitedMs: 50 }) });
  const [large, small] = [turns.next('busy', 500).then(() => 'large'), turns.next('quiet', 48).then(() => 'small')];
  expect(await Promise.race([large, small])).toBe('small');
});
