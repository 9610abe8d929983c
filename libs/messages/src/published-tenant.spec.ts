import { publishedTenantOf } from './published-tenant';

const data = { tenant_id: 'inner', text: 'x'.repeat(300), more: { a: 1, tenant_id: 'inner' } };
const long = 'x'.repeat(300);

test.each([
  ['first', { tenant_id: 'own', data }, 'own'],
  ['before the data', { event_type: 'a.b', tenant_id: 'own', data }, 'own'],
  ['after the data', { data, tenant_id: 'own', event_type: 'a.b' }, 'own'],
  ['after a text that looks like it', { ordering_key: ',"tenant_id":"inner"', tenant_id: 'own', data }, 'own'],
  ['far from both ends', { ordering_key: long, tenant_id: 'own', data: data.more }, undefined],
  ['only in the data', { data: data.more }, undefined],
  ['only in a list', { data: [data.more] }, undefined],
])("a record's tenant is never taken from its data: %s", (_, event, tenantId) => {
  for (const indent of [0, 2])
    expect(publishedTenantOf(Buffer.from(JSON.stringify(event, null, indent)))).toBe(tenantId);
});
