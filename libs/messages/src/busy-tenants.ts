/** From this many items on, a record's own cost is small beside theirs. */
const BUSY_ITEMS = 32;

/**
 * Gives each tenant with many items a group of its own, after one that the others share. Each tenant's items keep their
 * order. A consumer that holds a tenant back can then pass over its records, and over the others' when it reads again.
 */
export function groupByBusyTenant<T extends { tenant_id: string }>(items: T[]): T[][] {
  if (items.length <= BUSY_ITEMS) return [items];
  const byTenant = new Map<string, T[]>();
  for (const item of items) if (!byTenant.get(item.tenant_id)?.push(item)) byTenant.set(item.tenant_id, [item]);
  const busy = [...byTenant.values()].filter(({ length }) => length >= BUSY_ITEMS);
  if (busy.length === 0 || byTenant.size === 1) return [items];
  return [[...byTenant.values()].filter(({ length }) => length < BUSY_ITEMS).flat(), ...busy];
}
