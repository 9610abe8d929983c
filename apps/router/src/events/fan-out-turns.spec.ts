import { FanOutTurns } from './fan-out-turns';

test('a small batch goes on while a large one backs off', async () => {
  const turns = new FanOutTurns({ wait: () => new Promise(() => undefined) });
  const [large, small] = [turns.next('busy', 500).then(() => 'large'), turns.next('quiet', 48).then(() => 'small')];
  expect(await Promise.race([large, small])).toBe('small');
});
