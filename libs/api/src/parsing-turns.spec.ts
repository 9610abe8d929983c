import timers from 'node:timers/promises';
import { ParsingTurns } from './parsing-turns';

const [BATCH, EVENT] = [300_000, 50_000];

/** A backoff lasts until the test ends it. */
function turnsWith(waitedMs: number, isBatch = true) {
  const backoffs = [];
  let now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  jest.spyOn(timers, 'setTimeout').mockImplementation((ms) => new Promise((end) => backoffs.push({ ms, end })));
  const [turns, parsed] = [new ParsingTurns({ take: () => ({ ranMs: 0, waitedMs }) }), []];
  const sendOne = (tenant, bytes, asBatch = isBatch) => turns.run(tenant, bytes, () => parsed.push(tenant), asBatch);
  const send = (...tenants) => tenants.forEach((tenant) => sendOne(tenant, BATCH));
  return { send, sendOne, parsed, backoffs, pass: (ms) => (now += ms) };
}

async function settle() {
  for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
}

afterEach(() => jest.restoreAllMocks());

test("one tenant's large bodies are parsed in separate turns, and another's goes between them", async () => {
  const { send, parsed, backoffs } = turnsWith(0);
  send('busy', 'busy', 'busy', 'busy', 'quiet');
  await Promise.resolve();
  expect(parsed).toEqual(['busy']);
  await settle();
  expect([parsed, backoffs]).toEqual([['busy', 'quiet', 'busy', 'busy', 'busy'], []]);
});

test("where cores are short, busy tenants back off after each body, and a quiet tenant's does not wait for that", async () => {
  const { send, sendOne, parsed, backoffs } = turnsWith(10);
  send('busy', 'busy', 'busy');
  await settle();
  expect([parsed, backoffs[0].ms]).toEqual([['busy'], 60]);
  backoffs[0].end();
  await settle();
  sendOne('quiet', EVENT);
  await settle();
  expect(parsed).toEqual(['busy', 'busy', 'quiet']);
});

test("a quiet tenant's events wait for none of the first batches of many tenants", async () => {
  const { send, sendOne, parsed, backoffs, pass } = turnsWith(10);
  send(...'abcdefghij');
  for (let count = 1; count <= 40; count++) {
    await settle();
    sendOne('quiet', EVENT);
    await settle();
    expect(parsed).toEqual(['a', ...Array(count).fill('quiet')]);
    backoffs.at(-1).end();
    pass(250);
  }
});

test('a tenant that sends small bodies without a break soon counts as busy', async () => {
  const { send, sendOne, parsed, backoffs } = turnsWith(10);
  send('busy');
  await settle();
  for (let count = 0; count < 20; count++) sendOne('eager', EVENT);
  for (let count = 0; count < 20; count++) await settle().then(() => backoffs.slice(1).forEach(({ end }) => end()));
  expect(parsed).toEqual(['busy', ...Array(11).fill('eager')]);
});

test('an event waits for no backoff of small batches either', async () => {
  const { sendOne, parsed } = turnsWith(10);
  for (const tenant of 'abcdefghij') sendOne(tenant, 120_000);
  await settle();
  sendOne('quiet', EVENT, false);
  await settle();
  expect(parsed).toEqual([...'abc', 'quiet']);
});

test('busy tenants go round whatever their sizes, and a rare large body goes before them', async () => {
  const { send, sendOne, parsed, backoffs, pass } = turnsWith(10);
  const takeTurns = async (count) => {
    for (let turn = 0; turn < count; turn++) {
      await settle();
      pass(60);
      backoffs.at(-1).end();
    }
    await settle();
  };
  for (let count = 0; count < 3; count++) sendOne('a', 15_000_000);
  send(...'bcbcbc');
  await takeTurns(4);
  send('rare');
  await takeTurns(3);
  expect(parsed).toEqual([...'abcab', 'rare', ...'ca']);
});

test('bodies that have waited for seconds are parsed with no backoff', async () => {
  const { send, parsed, backoffs, pass } = turnsWith(10);
  send('busy', 'busy', 'busy', 'busy');
  await settle();
  pass(3000);
  backoffs[0].end();
  await settle();
  expect([parsed.length, backoffs.length]).toEqual([4, 1]);
});

test('a body that is no batch is followed by no backoff', async () => {
  const { send, parsed, backoffs } = turnsWith(10, false);
  send('busy', 'busy', 'busy');
  await settle();
  expect([parsed.length, backoffs]).toEqual([3, []]);
});
