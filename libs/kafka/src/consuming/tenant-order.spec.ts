import { TenantOrder } from './tenant-order';

test('a tenant that comes late makes up for its credit, and no more', () => {
  const order = new TenantOrder(1000);
  for (let count = 0; count < 100; count++) order.noteStart(order.rankOf('early', 500), 500, 1);
  const early = order.rankOf('early', 500);
  const late = Array.from({ length: 10 }, () => order.rankOf('late', 500));
  expect(late.filter((rank) => rank < early)).toHaveLength(3);
});

test('a stream of new tenants does not keep another waiting for ever', () => {
  const order = new TenantOrder(1000);
  const [, waiting] = [order.rankOf('old', 500), order.rankOf('old', 500)];
  let ahead = 0;
  for (let rank; ahead < 100 && (rank = order.rankOf(`new${ahead}`, 500)) < waiting; ahead++)
    order.noteStart(rank, 500, 2);
  expect(ahead).toBe(4);
});
