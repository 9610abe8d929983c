import { useLookup } from '../api/queries';
import type { System } from '../api/types';
import { count } from '../ui/format';
import { Section } from '../ui/page';
import { Table } from '../ui/table';
import { Line } from '../ui/values';

export function HeldBack({ tenants }: { tenants: System['held_back'] }) {
  const known = useLookup('GET /v1/tenants', { enabled: tenants.length > 0 }).data;
  const nameOf = (tenantId: string) => known?.find(({ id }) => id === tenantId)?.name ?? tenantId;
  return (
    <Section title="Tenants that are held back">
      {tenants.length === 0 ? (
        <p className="card padded muted">None. No tenant has more work than its share.</p>
      ) : (
        <div className="stack">
          <p className="notice warn">
            They have more work than their share, so the other tenants' work goes first. Nothing is lost. If they do not
            catch up, add a replica or give them a quota.
          </p>
          <Table
            rows={tenants}
            keyOf={({ tenant_id, group, topic }) => `${tenant_id} ${group} ${topic}`}
            columns={[
              { head: 'Tenant', look: 'grow', cell: ({ tenant_id }) => <Line>{nameOf(tenant_id)}</Line> },
              { head: 'Topic', cell: ({ topic }) => <code>{topic}</code> },
              { head: 'Behind by', look: 'end wide', cell: ({ lag }) => count(lag) },
            ]}
          />
        </div>
      )}
    </Section>
  );
}
