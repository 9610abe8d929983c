import { PollBatches } from './poll-batches';

/** Notes the webhooks of each statement, in their order. */
function recorded() {
  const statements = [];
  const take = async (polls) => {
    statements.push(polls.map(({ webhookId }) => webhookId));
    return polls.map(() => ({ count: 0, messages: '' }));
  };
  const batches = new PollBatches({ take } as never);
  const poll = (tenantId, timesPutOff = 0) => batches.take(tenantId, { webhookId: tenantId, limit: 1, timesPutOff });
  return { statements, poll };
}

test('the poll that was put off most often gets the room of the next statement', async () => {
  const { statements, poll } = recorded();
  await Promise.all([poll('new'), poll('once', 1), poll('twice', 2)]);
  expect(statements).toEqual([['twice', 'once', 'new']]);
});

test("a poll does not wait behind thousands of another tenant's", async () => {
  const { statements, poll } = recorded();
  await Promise.all([...Array.from({ length: 3000 }, () => poll('busy')), poll('quiet')]);
  expect(statements.flat()).toHaveLength(3001);
  expect(statements.slice(0, 2).flat()).toContain('quiet');
});
