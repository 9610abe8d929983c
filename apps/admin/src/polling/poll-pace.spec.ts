import { GATHER_MS, PollPace } from './poll-pace';

const webhook = { id: 'a', max_concurrency: 32, ordered: false };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

async function after(count, { limit = 100, messages = '', offeredMeanwhile = 0, ...fields } = {}) {
  const pace = new PollPace();
  await pace.observe({ ...webhook, ...fields }, limit, async () => {
    pace.noteOffers('a', offeredMeanwhile);
    return { count, messages };
  });
  return pace;
}

test('after a small answer, only that webhook waits, and only for a moment', async () => {
  const pace = await after(1);
  const turn = pace.turnOf('a');
  expect([turn, pace.turnOf('b')]).toEqual([expect.any(Promise), undefined]);
  jest.advanceTimersByTime(GATHER_MS);
  await turn;
  expect(pace.turnOf('a')).toBeUndefined();
});

test('the wait ends once there is enough for a large answer', async () => {
  const pace = await after(1, { offeredMeanwhile: 10 });
  pace.noteOffers('a', 5);
  expect(pace.turnOf('a')).toBeDefined();
  pace.noteOffers('a', 1);
  expect([pace.turnOf('a'), jest.getTimerCount()]).toEqual([undefined, 0]);
});

test.each([
  ['an empty answer', 0, {}],
  ['half of what pollers may hold', 16, {}],
  ['all that the poller asked for', 1, { limit: 1 }],
  ['a large body', 1, { messages: 'x'.repeat(300_000) }],
  ['an ordered message', 1, { ordered: true }],
  ['a small answer with many behind it', 2, { offeredMeanwhile: 30 }],
])('no poll waits after %s', async (_, count, options) => {
  expect((await after(count, options)).turnOf('a')).toBeUndefined();
});
