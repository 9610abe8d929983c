import { inspect, matchesAny } from './pattern';
import { matchSchema } from './route';
import { Routing } from './routing';

const runner = {
  matchesAny: async (pattern, texts) => matchesAny(pattern, texts),
  inspect: async (pattern) => inspect(pattern),
};
const FACTS = {
  senders: ['bounce-1@mail.sender.test', 'Ada@sender.test'],
  subject: 'Re: Invoice (7)?',
  fields: [['x-env', 'prod']],
  has_attachments: false,
  is_spam: false,
};
const to = (webhook_id) => ({ type: 'webhook', webhook_id });
const route = (id, match, actions = [to('w1')], priority = 0) => ({
  id,
  name: id,
  priority,
  match,
  actions,
  created_at: new Date(0),
});
const routing = (...routes) =>
  new Routing(
    routes,
    ['w1', 'w2'].map((id) => ({ id, event_types: [] })),
    runner,
  );

test.each([
  ['support@example.test', 'SUPPORT@Example.Test', true],
  ['support@example.test', 'support+tag@example.test', true],
  ['support@example.test', '"support"@example.test.', true],
  ['support+a@example.test', 'support+b@example.test', false],
  ['support@example.test', 'support@exampleXtest', false],
  ['*@example.test', 'a@sub.example.test', false],
  ['*@example.test', 'a@example.test.evil.test', false],
  ['support@', 'support@any.test', true],
  ['@example.test', 'a@example.test', true],
  ['*@bücher.test', 'a@xn--bcher-kva.test', true],
  ['*@xn--bcher-kva.test', 'a@BÜCHER.test', true],
  ['ticket-??@*', 'ticket-12@example.test', true],
  [{ regex: '^ticket-\\d+@' }, 'Ticket-12@example.test', true],
])('recipient %j and %s: %s', async (recipient, address, expected) => {
  expect(await routing(route('r', { recipient })).takes(address)).toBe(expected);
});

test.each([
  [{ sender: 'ada@sender.test' }, []],
  [{ sender: '*@mail.sender.test' }, []],
  [{ sender: '*@other.test' }, ['sender']],
  [{ subject: '*invoice (7)*' }, []],
  [{ subject: 'invoice' }, ['subject']],
  [{ headers: { 'X-Env': 'PROD' } }, []],
  [{ headers: { 'X-Missing': '*' } }, ['headers.X-Missing']],
  [{ has_attachments: true, is_spam: false, automatic: false }, ['has_attachments']],
  [{ automatic: 'bounce' }, ['automatic']],
])('%j fails on %j', async (match, failed) => {
  expect(
    (await routing(route('r', { recipient: '*', ...match })).decide(['a@b.test'], FACTS)).results[0].failed,
  ).toEqual(failed);
});

test('a webhook is matched once, by the first route that leads to it', async () => {
  const routes = [
    route('late', { recipient: '*' }, [to('w1'), to('deleted')], 2),
    route('early', { recipient: '*' }, [to('w1')], 1),
  ];
  expect((await routing(...routes).decide(['a@b.test', 'c@b.test'], FACTS)).matches).toEqual([
    { webhook_id: 'w1', route: { id: 'early', name: 'early' } },
  ]);
});

test("one recipient's stop does not cost another its mail", async () => {
  const rules = routing(
    route('a', { recipient: 'a@*' }, [{ type: 'stop' }]),
    route('rest', { recipient: '*' }, [to('w2')], 1),
  );
  expect((await rules.decide(['a@b.test'], FACTS)).matches).toEqual([]);
  expect((await rules.decide(['a@b.test', 'c@b.test'], FACTS)).matches).toMatchObject([{ webhook_id: 'w2' }]);
});

test('a regex that would backtrack for ever still ends', async () => {
  const rules = routing(route('r', { recipient: '*', subject: { regex: '^(a+)+$' } }));
  expect((await rules.decide(['a@b.test'], { ...FACTS, subject: `${'a'.repeat(1500)}!` })).matches).toEqual([]);
});

test.each(['(a)\\1', '(', '(a{1,30}b{1,30}c{1,30}){1,30}'])('regex %s is refused', (regex) => {
  expect(inspect({ regex }).objection).toMatch(/RE2|too complex/);
});

test('a long decision that is aborted gives no result', async () => {
  const recipients = Array.from({ length: 200 }, (_, index) => `u${index}@b.test`);
  const decision = routing(route('r', { recipient: '*' })).decide(recipients, FACTS, AbortSignal.abort());
  await expect(decision).rejects.toThrow('unavailable');
});

test.each(['example.test', 'Ada <a@b.test>', 'a@b.test, c@b.test'])('recipient %j is refused', (recipient) => {
  expect(matchSchema.safeParse({ recipient }).success).toBe(false);
});

describe('a long value', () => {
  const decide = (pattern, values) => {
    const facts = { ...FACTS, fields: values.map((value) => ['x', value]) };
    return routing(route('r', { recipient: '*', headers: { x: pattern } })).decide(['a@b.test'], facts);
  };
  const padding = 'a'.repeat(100_000);

  test.each([
    ['*needle*', [padding, 'needle'], 'matched'],
    [{ regex: 'needle|z{580}' }, [`${padding} needle`], 'matched'],
    ['*a', [`${padding}b`], 'not_matched'],
  ])('is read to its end by %j', async (pattern, values, result) => {
    expect((await decide(pattern, values)).results).toMatchObject([{ result }]);
  });
});

test('a header is gone through once, however many routes ask about it', async () => {
  let reads = 0;
  const field = new Proxy(['x-env', 'prod'], {
    get: (target, key) => {
      if (key === '0') reads++;
      return Reflect.get(target, key);
    },
  });
  const routes = ['test', 'prod', 'stage'].map((env) => route(env, { recipient: '*', headers: { 'X-Env': env } }));
  const { results } = await routing(...routes).decide(['a@example.test'], {
    ...FACTS,
    fields: [['x-env', 'dev'], field],
  });
  expect(results.filter(({ result }) => result === 'matched').map(({ route }) => route.id)).toEqual(['prod']);
  expect(reads).toBe(1);
});
