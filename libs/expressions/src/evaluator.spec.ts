import { RE2JS } from 're2js';
import { codeIn } from '../../../test/system/manual';
import { Allowances } from './allowances';
import { checkExpression } from './compile';
import { Evaluator, EventVariables } from './index';

const shape = (expressions, json) =>
  new Evaluator().shape('tenant', expressions, new EventVariables('order.paid', 'evt_1', '2027-01-04T09:15:00Z', json));
const numbers = (count: number) => Array.from({ length: count }, (_, n) => n);
const event = (tenant_id: string, body) => ({ id: 'evt_1', tenant_id, type: 'order.paid', occurred_at: '', body });
const webhooksOf = (filters: (string | null)[]) => new Map(filters.map((filter, n) => [String(n), { filter }]));

test.each([
  ['data.n == 9007199254740993', '{"n":9007199254740993}', true],
  ['data.n == 9007199254740992', '{"n":9007199254740993}', false],
  ['data.price * 1.5 > 14', '{"price":10}', true],
  ['data.price * 2 > 20', '{"price":10.5}', true],
  ['data.a.b == 1', '{}', false],
  ['data.a.b != 1', '{"a":null}', false],
  ['data.items[0] == 1', '{"items":[]}', false],
  ['data.a == 1 || data.b == 2', '{"b":2}', true],
  ['data.s.matches("^(a+)+$")', `{"s":"${'a'.repeat(500)}!"}`, false],
  ['matches(data.s, "(?i)^inv")', '{"s":"Invoice"}', true],
  [String.raw`data.s.matches(r"^\pL+ (\d{1,3}\.){3}\d{1,3}$")`, '{"s":"Zoë 10.0.0.1"}', true],
  ['data.constructor == 1 && data.__proto__ == 2', '{"constructor":1,"__proto__":2}', true],
  ['data.map(n, n * 2).exists(n, n == 998)', JSON.stringify(numbers(500)), true],
])('the filter %s', async (filter, json, matches) => {
  expect(await shape({ filter }, json)).toEqual({ matches });
});

test('a transform keeps integers of any size, and text as text', async () => {
  const json = String.raw`{"a":[-123456789012345678901234567890,0.1234567890123456,1e+21],"s":"\", 12345678901234567890 \\","n":null}`;
  expect((await shape({ transform: 'data' }, json)).body).toBe(json);
  expect((await shape({ transform: '[1, 2].map(a, [3, 4].map(b, a * b))' }, '{}')).body).toBe('[[3,4],[6,8]]');
});

test.each([
  ['data.a ==', 'line 1, column'],
  ['amount > 1', 'no variable amount'],
  ['event_id == "x"', 'no variable event_id'],
  ['data.a.frobnicate()', 'no function frobnicate'],
  ['data.a.matches("(?=a)")', 'RE2'],
  ['data.a.matches(data.b)', 'in quotes'],
  ['data.a.matches("a{900}b{900}")', 'too complex'],
  [`data.a.matches(r"(?i)${'[B-\u{1e942}]'.repeat(21)}")`, 'Unicode classes'],
  [
    Array(21)
      .fill(String.raw`data.a.matches(r"\pL")`)
      .join('||'),
    'Unicode classes',
  ],
  ['('.repeat(2000), 'nests'],
  [`"${'a'.repeat(5000)}" == ""`, 'longer than'],
])('a filter that cannot work is refused (%#)', (source, cause) => {
  expect(checkExpression('filter', source)).toContain(cause);
});

test.each(['{1000}', '{0,1000}', String.raw`\Q\E{1000}`])('a long group with %s is never compiled', (count) => {
  const compile = jest.spyOn(RE2JS, 'compile');
  expect(checkExpression('filter', `data.a.matches(r"(${'ab'.repeat(500)})${count}")`)).toContain('too complex');
  expect(compile).not.toHaveBeenCalled();
  compile.mockRestore();
});

test('a pattern keeps no automaton from the texts that it has read', async () => {
  const compile = jest.spyOn(RE2JS, 'compile');
  expect(await shape({ filter: 'data.matches("a[ab]{9}[cd]")' }, '"abbabaababbabc"')).toEqual({ matches: true });
  expect(compile.mock.results[0].value.re2().lazyDFA).toBeNull();
  compile.mockRestore();
});

test("the limit on a transform's value counts bytes", async () => {
  const json = JSON.stringify('語'.repeat(300_000));
  await expect(shape({ transform: '[data, data, data]' }, json)).rejects.toThrow('larger than 2 MiB');
});

test("a filter on an email's full content is left to the dispatcher, which alone reads that", () => {
  const webhooks = new Map([['full', { filter: 'data.email.body.text.contains("invoice")', mail_content: 'full' }]]);
  const select = (offered) => new Evaluator().select(offered, ['full'], webhooks);
  const preview = event('a', '{"email":{"body":{}}}');
  expect(select({ ...preview, email_id: 'mail' })).toMatchObject({
    webhookIds: ['full'],
    event: { undecided: new Set(['full']) },
  });
  expect(select(preview).webhookIds).toEqual([]);
});

test.each(['int(data.secret)', '{"a": 1}[data.secret]', '{data.secret: 1, data.secret: 2}', 'timestamp(data.secret)'])(
  'the error of %s does not quote the event',
  async (transform) => {
    const error = await shape({ transform }, '{"secret":"hunter2"}').catch((thrown) => thrown);
    expect(error.message).toMatch(/^transform: /);
    expect(error.message).not.toContain('hunter2');
  },
);

const doubled = (start: string, step: string) => `[${start}]${`.map(a, ${step})`.repeat(40)}`;
test.each([
  'data.l.map(a, data.l.map(b, data.l.map(c, 1)))',
  'data.l.all(a, data.l.all(b, true)) || true',
  'data.l.map(a, data.l.exists(b, true))',
  'data.l.map(a, data.s.contains("b"))',
  'data.l.map(a, data.l == data.l)',
  'data.l.map(a, -1 in data.l)',
  'data.l.exists(a, data.m[a] == 1)',
  'data.s.replace("a", data.s)',
  'data.s.split("").join(data.s)',
  'data.s.matches("(a|b){200}c")',
  'int(data.s) > 0',
  'data.l.map(a, timestamp(occurred_at).getHours("Europe/Paris"))',
  doubled('"ab"', 'a + a'),
  doubled('[1]', 'a + a'),
  `${doubled('1', '[a, a]')}.map(a, a == a)`,
  `"%s".format(${doubled('1', '[a, a]')})`,
  doubled('1', '[a, a]'),
])('a costly expression is stopped (%#)', async (transform) => {
  const data = {
    l: numbers(2000),
    s: 'a'.repeat(100_000),
    m: Object.fromEntries(numbers(2000).map((n) => [`k${n}`, n])),
  };
  await expect(shape({ transform }, JSON.stringify(data))).rejects.toThrow(/more than 20000 steps|larger than 2 MiB/);
});

test('an event is parsed once for all filters, and not at all if none reads its data', () => {
  const toString = jest.fn(() => '{"n":1}');
  const select = (filters) =>
    new Evaluator().select(event('a', { toString }), [...webhooksOf(filters).keys()], webhooksOf(filters));
  expect(select([null, 'event_type == "x"']).webhookIds).toEqual(['0']);
  expect(toString).not.toHaveBeenCalled();
  expect(select(['data.n == 1', 'data.n == 2', 'data.n', null])).toMatchObject({
    webhookIds: ['0', '2', '3'],
    event: { undecided: new Set(['2']) },
  });
  expect(toString).toHaveBeenCalledTimes(1);
});

describe('a tenant with costly expressions', () => {
  const COSTLY = 'data.exists(n, n < 0)';
  const json = JSON.stringify(numbers(1000));

  test('has few of 10,000 decided while routing, and its cheap ones and other tenants are still decided', () => {
    const evaluator = new Evaluator(new Allowances(() => 0));
    const webhooks = webhooksOf(['data[0] == 1', ...Array(10_000).fill(COSTLY)]);
    const select = (tenant, ids) => evaluator.select(event(tenant, json), ids, webhooks);
    expect(select('a', [...webhooks.keys()]).event.undecided.size).toBeGreaterThan(9980);
    expect(select('a', ['0']).webhookIds).toEqual([]);
    expect(select('b', ['1']).webhookIds).toEqual([]);
  });

  test('waits after a body that is far larger than its event, and not after one as large as its event', async () => {
    const allowances = new Allowances(() => 0);
    const run = (tenant, transform, data) =>
      new Evaluator(allowances).shape(tenant, { transform }, new EventVariables('', '', '', JSON.stringify(data)));
    await run('a', `[${Array(200).fill('data').join()}]`, 'a'.repeat(10_000));
    await run('b', 'data', 'a'.repeat(1_000_000));
    expect(allowances.waitMs('a')).toBeGreaterThan(1000);
    expect(allowances.waitMs('b')).toBe(0);
  });

  test('waits for its turn while another tenant does not', async () => {
    const evaluator = new Evaluator(new Allowances(() => 0));
    const stopping = new AbortController();
    const done: string[] = [];
    const run = (tenant) =>
      evaluator
        .shape(tenant, { filter: COSTLY }, new EventVariables('', '', '', json), stopping.signal)
        .then(() => done.push(tenant));
    const all = Promise.allSettled(numbers(1000).map(() => run('a')));
    await run('b');
    expect(done.length).toBeLessThan(20);
    stopping.abort();
    expect((await all).at(-1).status).toBe('rejected');
  });
});

describe("the manual's recipes", () => {
  const [large, fromDomain, slack, fewFields, slackMail] = codeIn('docs/webhooks.md', 'cel');
  const order =
    '{"id":12345678901234567890,"total":250.5,"customer":{"name":"<!channel> & Co"},"lines":[{"sku":"A"},{"sku":"B"}]}';
  const mail = (dmarc) =>
    JSON.stringify({
      email: {
        headers: { from: { address: 'ada@example.com' }, subject: 'a <b>' },
        authentication: { dmarc: { result: dmarc } },
      },
    });

  test('filter', async () => {
    expect(await shape({ filter: large }, order)).toEqual({ matches: true });
    expect(await shape({ filter: large }, '{"total":5}')).toEqual({ matches: false });
    expect(await shape({ filter: fromDomain }, mail('pass'))).toEqual({ matches: true });
    expect(await shape({ filter: fromDomain }, mail('fail'))).toEqual({ matches: false });
  });

  test('transform', async () => {
    const bodyOf = async (transform, json) => (await shape({ transform }, json)).body;
    expect(await bodyOf(slack, order)).toBe('{"text":"&lt;!channel&gt; &amp; Co paid 250.50"}');
    expect(await bodyOf(fewFields, order)).toBe(
      '{"event_id":"evt_1","order":12345678901234567890,"skus":["A","B"],"note":null}',
    );
    expect(await bodyOf(slackMail, mail('pass'))).toBe('{"text":"New mail: a &lt;b&gt;"}');
  });
});
