import { inspect, matchesAny } from './pattern';
import { envelopeFacts, factsOf } from './route';
import { needsRawHeader, Routing } from './routing';

const runner = {
  matchesAny: async (pattern, texts) => matchesAny(pattern, texts),
  inspect: async (pattern) => inspect(pattern),
};
const routingOf = (routes, webhooks) => new Routing(routes, webhooks, runner);
const route = (id, match, action, priority = 0) => ({
  id,
  name: id,
  priority,
  match,
  actions: [action],
  created_at: new Date(0),
});
const block = (match) => route('block', match, { type: 'block' }, 999);
const support = route('support', { recipient: 'support@a.test' }, { type: 'webhook', webhook_id: 'routed' });
const routed = { id: 'routed', event_types: [] };
const subscriber = { id: 'subscriber', event_types: ['inbound.received'] };

test('a block holds against earlier routes, stops and subscribers', async () => {
  const stop = route('stop', { recipient: '*' }, { type: 'stop' }, 1);
  const routing = routingOf([support, stop, block({ recipient: '*', sender: '*@spam.test' })], [routed, subscriber]);
  expect(await routing.decide(['support@a.test'], envelopeFacts('x@spam.test'))).toMatchObject({
    matches: [],
    unblocked: [],
  });
  expect((await routing.decide(['support@a.test'], envelopeFacts('x@ham.test'))).matches).toHaveLength(2);
});

test('a block for one recipient leaves the others their mail', async () => {
  const routing = routingOf([support, block({ recipient: 'support@' })], [routed, subscriber]);
  expect(await routing.decide(['support@a.test', 'sales@a.test'], envelopeFacts('x@b.test'))).toMatchObject({
    matches: [{ webhook_id: 'subscriber' }],
    unblocked: ['sales@a.test'],
  });
});

const padding = (length) => 'a'.repeat(length);

test.each([
  ['a match after padding', { subject: '*casino*' }, [`${padding(5000)} casino`], true],
  ['a match past the end of the stored subject', { subject: '*casino' }, [`${padding(40_000)} casino`], true],
  ['a match after many headers', { headers: { subject: 'casino' } }, [...Array(3000).fill(''), 'casino'], true],
  ['a long value with no match', { subject: '*casino*' }, [padding(40_000)], false],
  ['a very long value with a match', { subject: '*casino*' }, [`${padding(100_001)} casino`], true],
  ['a very long value with no match', { subject: '*casino*' }, [padding(100_001)], false],
  ['a long value with no match for a costly pattern', { subject: { regex: 'z{580}' } }, [padding(5000)], false],
])('padding neither evades nor causes a block: %s', async (_, match, subjects, isBlocked) => {
  const facts = factsOf('x@b.test', {
    headers: { subject: subjects[0].slice(0, 32_000) },
    fields: subjects.map((subject) => ['subject', subject]),
    attachments: [],
    spam: { is_spam: false },
    authentication: { dmarc: {} },
  });
  const { matches } = await routingOf([block({ recipient: '*', ...match })], [subscriber]).decide(['x@a.test'], facts);
  expect(matches).toHaveLength(isBlocked ? 0 : 1);
});

test.each([
  ['a route whose subject does not match', { recipient: '*', subject: '*casino' }, true],
  ['a route whose subject matches', { recipient: '*', subject: '*a' }, true],
  ['a route that asks for a header', { recipient: '*', headers: { x: '*' } }, true],
  ['such a route for another recipient', { recipient: 'y@a.test', headers: { x: '*' } }, false],
  ['a route that asks for neither', { recipient: '*', sender: '*@b.test' }, false],
])('tells whether a stored email needs its raw header, for %s', async (_, match, isNeeded) => {
  const stored = { ...envelopeFacts('x@b.test'), subject: padding(32_000) };
  expect(needsRawHeader(await routingOf([{ ...support, match }], []).decide(['x@a.test'], stored))).toBe(isNeeded);
});

test('a block makes no recipient known', async () => {
  expect(await routingOf([support, block({ recipient: '*', sender: '*@spam.test' })], []).takes('x@a.test')).toBe(
    false,
  );
});

test.each([
  [{}, undefined, true],
  [{ recipient: 'other@' }, 'x@spam.test', false],
  [{ sender: '*@spam.test' }, 'X@Spam.test', true],
  [{ sender: '*@spam.test' }, 'x@ham.test', false],
  [{ sender: '*@spam.test' }, undefined, false],
  [{ sender: '*@spam.test', is_spam: false }, 'x@spam.test', false],
  [{ subject: '*' }, 'x@spam.test', false],
])('a block on %j is settled by the sender %s: %s', async (match, sender, expected) => {
  expect(await routingOf([block({ recipient: '*', ...match })], []).refuses('support@a.test', sender)).toBe(expected);
});

test("a route can ask for DMARC's result", async () => {
  const routing = routingOf([{ ...support, match: { recipient: '*', dmarc: 'pass' } }], [routed]);
  const failed = async (dmarc) =>
    (await routing.decide(['x@a.test'], { ...envelopeFacts('x@b.test'), dmarc })).results[0].failed;
  expect(await Promise.all(['pass', 'none', undefined].map(failed))).toEqual([[], ['dmarc'], ['dmarc']]);
});
