import { EmailProcessor } from './email-processor';
import { EmailRouter } from './email-router';

/** Sends mail whose routes are never decided, and then one other email. Gives the ids of those that were finished. */
async function finishedBehind(slowMail, other) {
  const reader = { read: async ({ raw = '' }) => ({ fields: [['subject', raw]], attachments: [] }) };
  const processor = new EmailProcessor(reader, { put: async () => undefined }, {});
  jest
    .spyOn(processor, 'route')
    .mockImplementation((email) => (email.id === 'slow' ? new Promise(() => undefined) : email));
  const claims = { find: async () => undefined, claim: async (email) => email };
  const router = new EmailRouter(claims, processor, {}, { confirm: async () => undefined }, {});
  const finished = [];
  jest.spyOn(router, 'deliver').mockImplementation(({ id }) => finished.push(id));
  for (const item of [...slowMail, other])
    void router.work(
      { item: { body: '', ...item, nonce: 'nonce' } },
      { signal: new AbortController().signal, noteSlow() {} },
    );
  await new Promise(setImmediate);
  return finished;
}

const padded = { tenant_id: 'busy', size_bytes: 200_000, body: 'a'.repeat(199_000) };

test("mail with long headers does not hold up its tenant's ordinary mail", async () => {
  const flood = Array(500).fill({ ...padded, id: 'slow' });
  expect(await finishedBehind(flood, { id: 'ordinary', tenant_id: 'busy', size_bytes: 1000 })).toEqual(['ordinary']);
});

test("many tenants' mail with long headers leaves room for another's", async () => {
  const flood = Array.from({ length: 500 }, (_, n) => ({ ...padded, id: 'slow', tenant_id: `busy${n % 20}` }));
  expect(await finishedBehind(flood, { ...padded, id: 'other', tenant_id: 'quiet' })).toEqual(['other']);
});

test("slow routes for the largest mail do not hold up another tenant's", async () => {
  const slow = { id: 'slow', tenant_id: 'busy', size_bytes: 20_000_000 };
  expect(await finishedBehind([slow], { ...slow, id: 'other', tenant_id: 'quiet' })).toEqual(['other']);
});
