import { QueuePace } from './queue-pace';

test('a queue counts as slow from when it was last keeping up or moving fast', () => {
  const pace = new QueuePace(0);
  const after = (starts: number, now: number, isEmpty = false) => {
    for (let left = starts; left > 0; left--) pace.noteStart();
    return pace.slowForMs(now, isEmpty);
  };
  expect([after(100, 100), after(100, 200), after(500, 300), after(0, 400)]).toEqual([100, 200, 0, 100]);
  expect([after(0, 500, true), after(500, 1500)]).toEqual([0, 1000]);
});
