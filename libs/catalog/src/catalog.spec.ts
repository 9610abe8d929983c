import { Unavailable } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { Catalog } from './catalog';

const never = () => new Promise(() => undefined);
const late = () => sleep(60).then(() => []);

function catalogWith(changesSince, read, changedTenant?) {
  const announced = { read, newest: 0, forgetUpTo() {}, hasNewerThan: (_, tenantId) => tenantId === changedTenant };
  return new Catalog({ changesSince }, announced, { watch() {} });
}

test('while Postgres is late, Kafka confirms the tenants that have not changed, and the others wait', async () => {
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const catalog = catalogWith(
    () => answered,
    async () => undefined,
    'changed',
  );
  let isConfirmed = false;
  const waiting = catalog.confirm(['changed']).then(() => (isConfirmed = true));
  await catalog.confirm(['quiet']);
  await sleep(1);
  expect(isConfirmed).toBe(false);
  answer([]);
  await waiting;
});

test.each([
  ['is silent', never],
  ['fails', () => Promise.reject(new Unavailable('Kafka'))],
])('a late answer from Postgres is enough where Kafka %s', async (_, read) => {
  await expect(catalogWith(late, read).confirm(['quiet'])).resolves.toBeUndefined();
});

test('nothing is confirmed where both fail', async () => {
  const fail = (name) => () => Promise.reject(new Unavailable(name));
  await expect(catalogWith(fail('Postgres'), fail('Kafka')).confirm(['quiet'])).rejects.toThrow('Kafka');
});

test("a tenant's version is that of its own last change, also where changes are loaded together", async () => {
  const rows = [
    { kind: 'tenants', id: 'a', version: '1' },
    { kind: 'tenants', id: 'b', version: '2' },
    { kind: 'api_keys', id: 'key_a', tenant_id: 'a', version: '3' },
    { kind: 'api_keys', id: 'key_b', tenant_id: 'b', version: '4' },
  ];
  const findMany = async (kind) => rows.filter((row) => row.kind === kind);
  const catalog = new Catalog(
    { changesSince: async () => rows, findMany },
    { newest: 0, forgetUpTo() {} },
    { watch() {} },
  );
  await catalog.demandFresh();
  expect([catalog.versionOf('a'), catalog.versionOf('b')]).toEqual([3, 4]);
});

test('after a burst of notices, the next ones share a refresh, and the last is not lost', async () => {
  jest.useFakeTimers();
  let notify;
  const changesSince = jest.fn(async () => []);
  const listen = (onChange) => new Promise(() => (notify = onChange));
  const announced = { skipToEnd: async () => undefined, newest: 0, forgetUpTo() {} };
  const catalog = new Catalog({ changesSince, listen }, announced, { watch() {} });
  await catalog.onModuleInit();
  while (!notify) await jest.advanceTimersByTimeAsync(100);
  const notifyEach = async (ms, times) => {
    changesSince.mockClear();
    for (let count = 0; count < times; count++) await jest.advanceTimersByTimeAsync(ms).then(notify);
    return changesSince.mock.calls.length;
  };
  expect(await notifyEach(5, 50)).toBeGreaterThanOrEqual(49);
  await notifyEach(5, 100);
  const during = await notifyEach(5, 200);
  expect(during).toBeLessThan(30);
  await jest.advanceTimersByTimeAsync(60);
  expect(changesSince.mock.calls.length).toBeGreaterThan(during);
  catalog.onModuleDestroy();
  jest.useRealTimers();
});
