import { DELIVERIES } from './topics';

test("a busy tenant's items get records that name it, and each tenant's keep their order", () => {
  const tenantAt = (n) => (n % 50 === 0 ? `quiet${n % 100}` : `busy${n % 2}`);
  const items = Array.from({ length: 3000 }, (_, n) => ({ tenant_id: tenantAt(n), id: n, body: Buffer.from(`${n}`) }));
  const records = DELIVERIES.encode(items as never).map(({ value }) => Buffer.concat(value as Buffer[]));
  expect(records.map((value) => DELIVERIES.tenantOfRecord(value))).toEqual([
    undefined,
    'busy1',
    'busy1',
    'busy0',
    'busy0',
  ]);

  const read = records.flatMap((value) => DELIVERIES.decode({ value } as never));
  for (const tenant of ['quiet0', 'quiet50', 'busy0', 'busy1']) {
    const isOwn = ({ tenant_id }) => tenant_id === tenant;
    expect(read.filter(isOwn)).toEqual(items.filter(isOwn));
  }
});
