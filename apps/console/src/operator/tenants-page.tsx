import { call } from '../api/client';
import { useAll } from '../api/queries';
import type { Tenant } from '../api/types';
import { useMe } from '../session/me';
import { openTenant } from '../session/session';
import { DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Field } from '../ui/fields';
import { textOf } from '../ui/form-values';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { type Column, FilteredTable } from '../ui/table';
import { Badge, Copyable, Line, Time } from '../ui/values';

export function TenantsPage() {
  const current = useMe().tenant.id;
  const columns: Column<Tenant>[] = [
    { head: 'Name', look: 'grow', cell: ({ name }) => <Line>{name}</Line> },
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
          <DialogButton label="Rename">{(close) => <RenameTenant id={tenant.id} close={close} />}</DialogButton>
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

const bodyOf = (form: FormData) => ({ name: textOf(form, 'name') });

function CreateTenant({ close }: { close: Close }) {
  const submit = (form: FormData) => call('POST /v1/tenants', { body: bodyOf(form) });
  return (
    <FormDialog title="New tenant" verb="Create" submit={submit} close={close}>
      <Field label="Name" name="name" required />
    </FormDialog>
  );
}

function RenameTenant({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog title="Rename the tenant" edit="PATCH /v1/tenants/{id}" id={id} bodyOf={bodyOf} close={close}>
      {({ name }) => <Field label="Name" name="name" required defaultValue={name} />}
    </EditDialog>
  );
}
