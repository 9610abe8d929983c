import { BackfillMail } from './backfill-mail';

const WEBHOOK = { id: 'webhook', tenant_id: 'tenant' };
const NO_MATCH = { results: [], matches: [], unblocked: [] };

afterEach(() => jest.useRealTimers());

/** Tries a step twice while its one decision is under way, and then lets that end. */
async function afterSlowDecision(end) {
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
  finish(end());
  await jest.advanceTimersByTimeAsync(0);
  return { step, decide, state };
}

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
