import timers from 'node:timers/promises';
import { ParsingTurns } from './parsing-turns';

const BATCH = 300_000;

/** A rest lasts until the test ends it. */
function turnsWith(waitedMs: number, isBatch = true) {
  const rests = [];
  let now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  jest.spyOn(timers, 'setTimeout').mockImplementation((ms) => new Promise((end) => rests.push({ ms, end })));
  const [turns, parsed] = [new ParsingTurns({ take: () => ({ ranMs: 0, waitedMs }) }), []];
  const send = (...tenants) =>
    tenants.forEach((tenant) => turns.run(tenant, BATCH, () => parsed.push(tenant), isBatch));
  return { send, parsed, rests, pass: (ms) => (now += ms) };
}

async function settle() {
  for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
}

afterEach(() => jest.restoreAllMocks());

test("one tenant's large bodies are parsed in separate turns, and another's goes between them", async () => {
  const { send, parsed, rests } = turnsWith(0);
  send('busy', 'busy', 'busy', 'busy', 'quiet');
  await Promise.resolve();
  expect(parsed).toEqual(['busy']);
  await settle();
  expect([parsed, rests]).toEqual([['busy', 'busy', 'quiet', 'busy', 'busy'], []]);
});

test("where cores are short, busy tenants rest after each body, and a quiet tenant's does not wait for that", async () => {
  const { send, parsed, rests } = turnsWith(10);
  send('busy', 'busy', 'busy');
  await settle();
  expect([parsed, rests[0].ms]).toEqual([['busy'], 60]);
  rests[0].end();
  await settle();
  send('quiet');
  await settle();
  expect(parsed).toEqual(['busy', 'busy', 'quiet']);
});

test('bodies that have waited for seconds are parsed with no rest', async () => {
  const { send, parsed, rests, pass } = turnsWith(10);
  send('busy', 'busy', 'busy', 'busy');
  await settle();
  pass(3000);
  rests[0].end();
  await settle();
  expect([parsed.length, rests.length]).toEqual([4, 1]);
});

test('a body that is no batch is followed by no rest', async () => {
  const { send, parsed, rests } = turnsWith(10, false);
  send('busy', 'busy', 'busy');
  await settle();
  expect([parsed.length, rests]).toEqual([3, []]);
});
