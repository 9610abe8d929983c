import { Turnstile } from './turnstile';

const nextTurn = () => new Promise(setImmediate);

/** Starts its requests as a lane does, and notes its name for each. */
function laneAt(turnstile, name, requests, started) {
  const pump = () => {
    for (; requests > 0; requests--) {
      if (!turnstile.isOpen) return turnstile.queue(pump);
      turnstile.pass();
      started.push(name);
    }
  };
  pump();
}

test('a few requests start at once', () => {
  const [turnstile, started] = [new Turnstile(() => true), []];
  laneAt(turnstile, 'a', 3, started);
  laneAt(turnstile, 'b', 1, started);
  expect([started, turnstile.isCrowded]).toEqual([['a', 'a', 'a', 'b'], false]);
});

test('a lane with thousands lets a later one go after one turn of its own, and all start in the end', async () => {
  const [turnstile, started] = [new Turnstile(() => true), []];
  laneAt(turnstile, 'many', 5000, started);
  laneAt(turnstile, 'one', 1, started);
  expect([started.length, turnstile.isCrowded]).toEqual([64, true]);
  while (turnstile.isCrowded) await nextTurn();
  expect([started.indexOf('one'), started.length]).toEqual([128, 5001]);
});

test('nothing more starts while outcomes cannot be recorded', async () => {
  let canRecord = false;
  const [turnstile, started] = [new Turnstile(() => canRecord), []];
  laneAt(turnstile, 'first', 1, started);
  await nextTurn();
  laneAt(turnstile, 'later', 100, started);
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(started).toEqual(['first']);
  canRecord = true;
  while (turnstile.isCrowded) await nextTurn();
  expect(started).toHaveLength(101);
});
