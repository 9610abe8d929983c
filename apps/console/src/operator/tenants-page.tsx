import { useAll, useGet } from '../api/queries';
import type { Tenant } from '../api/types';
import { useMe } from '../session/me';
import { openTenant } from '../session/session';
import { DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { type Column, FilteredTable } from '../ui/table';
import { Badge, Copyable, Line, Time } from '../ui/values';
import { CreateTenant, EditTenant } from './tenant-form';

export function TenantsPage() {
  const current = useMe().tenant.id;
  const heldBack = useGet('GET /v1/system').data?.held_back ?? [];
  const columns: Column<Tenant>[] = [
    {
      head: 'Name',
      look: 'grow wrap',
      cell: ({ id, name, rate_quota }) => (
        <>
          <Line>{name}</Line>
          {rate_quota !== null && <small>Quota: {rate_quota} a second</small>}{' '}
          {heldBack.some(({ tenant_id }) => tenant_id === id) && <Badge tone="warn">Held back</Badge>}
        </>
      ),
    },
    { head: 'Id', look: 'wide', cell: ({ id }) => <Copyable>{id}</Copyable> },
    { head: 'Created', look: 'muted wide', cell: ({ created_at }) => <Time at={created_at} /> },
    {
      head: '',
      look: 'end',
      cell: (tenant) => (
        <div className="row">
          {tenant.id === current ? (
            <Badge tone="info">Current</Badge>
          ) : (
            <button onClick={() => openTenant(tenant.id)}>Open</button>
          )}
          <DialogButton label="Edit">{(close) => <EditTenant id={tenant.id} close={close} />}</DialogButton>
          {tenant.id !== 'default' && (
            <DeleteButton
              deletion="DELETE /v1/tenants/{id}"
              id={tenant.id}
              name={tenant.name}
              then={() => tenant.id === current && openTenant('default', '/tenants')}
            >
              Its keys, domains, routes and webhooks are deleted with it. This cannot be undone.
            </DeleteButton>
          )}
        </div>
      ),
    },
  ];
  return (
    <Page
      title="Tenants"
      about="Each has its own keys, webhooks and history. Open one to see the console as it does."
      actions={
        <DialogButton label="New tenant" look="primary">
          {(close) => <CreateTenant close={close} />}
        </DialogButton>
      }
    >
      <Loaded query={useAll('GET /v1/tenants')}>
        {(rows) => <FilteredTable rows={rows} columns={columns} wordsOf={({ name }) => name} />}
      </Loaded>
    </Page>
  );
}
