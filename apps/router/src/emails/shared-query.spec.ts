import { SharedQuery } from './shared-query';

afterEach(() => jest.useRealTimers());

test.each([
  { before: 'aaaaaa', next: 'b', waits: false },
  { before: 'aaaaaa', next: 'a', waits: true },
  { before: 'abcdef', next: 'g', waits: true },
])('after a batch of the tenants $before, an email of $next waits: $waits', async ({ before, next, waits }) => {
  jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] });
  const sizes = [];
  const query = new SharedQuery(40, async ({ length }) => void sizes.push(length));
  const add = (tenant_id) => query.add({ email: { tenant_id } });
  await Promise.all([...before].map(add));
  void add(next);
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
  expect(sizes).toEqual(waits ? [6] : [6, 1]);
});
