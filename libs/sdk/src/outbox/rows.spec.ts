import fc from 'fast-check';
import { halve } from './rows';

test('halving gives two smaller parts that keep every row, and the order of each tenant', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom('', 'a', 'b', 'c'), { minLength: 2 }), (tenants) => {
      const rows = tenants.map((tenant, id) => ({ id: String(id), tenant, fields: '{}', data: '{}', bytes: 2 }));
      const parts = halve(rows);
      expect(parts.map(({ length }) => length > 0)).toEqual([true, true]);
      const byTenant = (a, b) => a.tenant.localeCompare(b.tenant);
      expect(parts.flat().toSorted(byTenant)).toEqual(rows.toSorted(byTenant));
    }),
    { seed: 1 },
  );
});
