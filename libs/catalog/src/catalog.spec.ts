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
