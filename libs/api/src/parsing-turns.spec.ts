import timers from 'node:timers/promises';
import { ParsingTurns } from './parsing-turns';

const [BATCH, EVENT] = [300_000, 50_000];

/** A pause lasts until the test ends it. */
function turnsWith(waitedMs: number, isBatch = true) {
  const pauses = [];
  let now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  jest.spyOn(timers, 'setTimeout').mockImplementation((ms) => new Promise((end) => pauses.push({ ms, end })));
  const [turns, parsed] = [new ParsingTurns({ take: () => ({ ranMs: 0, waitedMs }) }), []];
  const sendOne = (tenant, bytes) => turns.run(tenant, bytes, () => parsed.push(tenant), isBatch);
  const send = (...tenants) => tenants.forEach((tenant) => sendOne(tenant, BATCH));
  return { send, sendOne, parsed, pauses, pass: (ms) => (now += ms) };
}

async function settle() {
  for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
}

afterEach(() => jest.restoreAllMocks());

test("one tenant's large bodies are parsed in separate turns, and another's goes between them", async () => {
  const { send, parsed, pauses } = turnsWith(0);
  send('busy', 'busy', 'busy', 'busy', 'quiet');
  await Promise.resolve();
  expect(parsed).toEqual(['busy']);
  await settle();
  expect([parsed, pauses]).toEqual([['busy', 'quiet', 'busy', 'busy', 'busy'], []]);
});

test("where cores are short, busy tenants pause after each body, and a quiet tenant's does not wait for that", async () => {
  const { send, sendOne, parsed, pauses } = turnsWith(10);
  send('busy', 'busy', 'busy');
  await settle();
  expect([parsed, pauses[0].ms]).toEqual([['busy'], 60]);
  pauses[0].end();
  await settle();
  sendOne('quiet', EVENT);
  await settle();
  expect(parsed).toEqual(['busy', 'busy', 'quiet']);
});

test("a quiet tenant's events wait for none of the first batches of many tenants", async () => {
  const { send, sendOne, parsed, pauses, pass } = turnsWith(10);
  send(...'abcdefghij');
  for (let count = 1; count <= 40; count++) {
    await settle();
    sendOne('quiet', EVENT);
    await settle();
    expect(parsed).toEqual(['a', ...Array(count).fill('quiet')]);
    pauses.at(-1).end();
    pass(250);
  }
});

test('a tenant that sends small bodies without a break soon counts as busy', async () => {
  const { send, sendOne, parsed, pauses } = turnsWith(10);
  send('busy');
  await settle();
  for (let count = 0; count < 20; count++) sendOne('eager', EVENT);
  for (let count = 0; count < 20; count++) await settle().then(() => pauses.slice(1).forEach(({ end }) => end()));
  expect(parsed).toEqual(['busy', ...Array(11).fill('eager')]);
});

test('the large body of a tenant that has sent little goes before those of the tenants that flood', async () => {
  const { send, parsed, pauses } = turnsWith(10);
  send(...'abcabcabc');
  for (let count = 0; count < 3; count++) await settle().then(() => pauses.at(-1).end());
  await settle();
  send('quiet');
  pauses.at(-1).end();
  await settle();
  expect(parsed).toEqual([...'abca', 'quiet']);
});

test('bodies that have waited for seconds are parsed with no pause', async () => {
  const { send, parsed, pauses, pass } = turnsWith(10);
  send('busy', 'busy', 'busy', 'busy');
  await settle();
  pass(3000);
  pauses[0].end();
  await settle();
  expect([parsed.length, pauses.length]).toEqual([4, 1]);
});

test('a body that is no batch is followed by no pause', async () => {
  const { send, parsed, pauses } = turnsWith(10, false);
  send('busy', 'busy', 'busy');
  await settle();
  expect([parsed.length, pauses]).toEqual([3, []]);
});
