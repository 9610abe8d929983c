import { LoopCounter } from './loop-counter';

test('each correspondent has its own sliding window', () => {
  const counter = new LoopCounter();
  const events = [
    ['a', 0],
    ['a', 1],
    ['b', 2],
    ['a', 3],
    ['b', 4],
    ['a', 10],
    ['a', 21],
  ];
  const tripped = events.map(([who, second], index) =>
    counter.trips({ max_events: 2, window_seconds: 10 }, who, second * 1000, `id${index}`),
  );
  expect(tripped).toEqual([false, false, false, true, false, true, false]);
});

test('an event that is read again is judged as before, and is not counted twice', () => {
  const counter = new LoopCounter();
  const trips = (id) => counter.trips({ max_events: 3, window_seconds: 10 }, 'a', 0, id);
  expect([...'1212345345'].filter(trips).join('')).toBe('4545');
});

test("a backfill's old events and new ones that come between them are each judged by their own time", () => {
  const counter = new LoopCounter();
  let id = 0;
  const trips = (second) => counter.trips({ max_events: 2, window_seconds: 10 }, 'a', second * 1000, `id${id++}`);
  const NOW = 1e6;
  expect([NOW, NOW + 1].map(trips)).toEqual([false, false]);
  const farApart = Array.from({ length: 200 }, (_, index) => index * 100);
  expect(farApart.filter(trips)).toEqual([]);
  expect([50_000, 50_001, NOW + 2, 50_002].map(trips)).toEqual([false, false, true, true]);
});
