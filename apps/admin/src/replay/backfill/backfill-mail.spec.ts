import { BackfillMail } from './backfill-mail';

const WEBHOOK = { id: 'webhook', tenant_id: 'tenant' };
const NO_MATCH = { results: [], matches: [], unblocked: [] };

afterEach(() => jest.useRealTimers());

/** Tries a step twice while its one decision is under way. */
async function duringSlowDecision() {
  jest.useFakeTimers();
  const email = { envelope: { to: [] }, headers: {}, attachments: [], spam: {}, authentication: { dmarc: {} } };
  let finish;
  const decide = jest.fn(async () => NO_MATCH).mockReturnValueOnce(new Promise((resolve) => (finish = resolve)));
  const state = { routing: { decide } };
  const emails = { touch: jest.fn(), findMany: async () => [{ id: 'email', email }] };
  const mail = new BackfillMail({ routing: () => state.routing }, emails, {});
  const step = () => mail.eventsFor(WEBHOOK, ['email']).catch(({ message }) => message);

  const first = step();
  await jest.advanceTimersByTimeAsync(3000);
  expect([await first, await step()]).toEqual([expect.stringMatching('no answer'), expect.stringMatching('under way')]);
  const isBlocked = () => mail.isBlocked({ id: 'email', email }).catch(({ message }) => message);
  return { step, isBlocked, decide, state, finish, signal: decide.mock.calls[0][2] };
}

async function afterSlowDecision(end) {
  const slow = await duringSlowDecision();
  slow.finish(end());
  await jest.advanceTimersByTimeAsync(0);
  return slow;
}

test('a change of the routes stops a slow decision, and the step does not wait for it', async () => {
  const { step, decide, state, signal } = await duringSlowDecision();
  state.routing = { decide };
  expect(await step()).toEqual(new Map());
  expect(signal.aborted).toBe(true);
});

test('a slow decision goes on while steps ask for it, and stops when they no longer do', async () => {
  const { step, signal } = await duringSlowDecision();
  for (let minutes = 0; minutes < 10; minutes++) {
    await jest.advanceTimersByTimeAsync(60_000);
    await step();
  }
  expect(signal.aborted).toBe(false);
  await jest.advanceTimersByTimeAsync(10 * 60_000);
  expect(signal.aborted).toBe(true);
});

test('a step does not wait for slow routes, and a later try finds their decision', async () => {
  const { step, decide } = await afterSlowDecision(() => NO_MATCH);
  expect(await step()).toEqual(new Map());
  expect(decide).toHaveBeenCalledTimes(1);
});

test('a slow decision is made again if the routes have changed', async () => {
  const { step, decide, state } = await afterSlowDecision(() => NO_MATCH);
  state.routing = { decide };
  expect(await step()).toEqual(new Map());
  expect(decide).toHaveBeenCalledTimes(2);
});

test('a slow decision is made again if it failed', async () => {
  const { step, decide } = await afterSlowDecision(() => Promise.reject(new Error('S3 is down')));
  expect(await step()).toEqual(new Map());
  expect(decide).toHaveBeenCalledTimes(2);
});

test("a blocked email's replay does not wait long for slow routes, and a later call gets their decision", async () => {
  const { isBlocked, decide, finish } = await duringSlowDecision();
  const first = isBlocked();
  await jest.advanceTimersByTimeAsync(3000);
  expect(await first).toMatch('no answer');
  const later = [isBlocked(), isBlocked()];
  finish(NO_MATCH);
  expect(await Promise.all(later)).toEqual([false, false]);
  expect(decide).toHaveBeenCalledTimes(1);
});
