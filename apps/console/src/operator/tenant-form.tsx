import { call } from '../api/client';
import { checkIdIsFree } from '../api/free-id';
import { checkJson } from '../api/json-text';
import type { Tenant } from '../api/types';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Field, TextArea } from '../ui/fields';
import { numberOf, optionalOf, textOf } from '../ui/form-values';
import { More } from '../ui/more';

const bodyOf = (form: FormData) => ({
  name: textOf(form, 'name'),
  rate_quota: numberOf(form, 'rate_quota') ?? null,
  metadata: JSON.parse(checkJson('metadata', optionalOf(form, 'metadata') ?? '{}')) as Tenant['metadata'],
});

async function create(form: FormData) {
  const [id, body] = [textOf(form, 'id'), bodyOf(form)];
  if (!id) return call('POST /v1/tenants', { body });
  await checkIdIsFree('GET /v1/tenants/{id}', id, `id: there is a tenant ${id} already.`);
  return call('PUT /v1/tenants/{id}', { id, body });
}

export function CreateTenant({ close }: { close: Close }) {
  return (
    <FormDialog title="New tenant" verb="Create" submit={create} close={close}>
      <Field label="Name" name="name" required />
      <Field
        label="Id"
        name="id"
        placeholder="Optional"
        hint="Your own id for this customer, in letters, digits, _ and -. It cannot be changed."
      />
      <More title="Quota and metadata">
        <OtherFields />
      </More>
    </FormDialog>
  );
}

export function EditTenant({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog title="Edit the tenant" edit="PATCH /v1/tenants/{id}" id={id} bodyOf={bodyOf} close={close}>
      {(tenant) => (
        <>
          <Field label="Name" name="name" required defaultValue={tenant.name} />
          <OtherFields tenant={tenant} />
        </>
      )}
    </EditDialog>
  );
}

function OtherFields({ tenant }: { tenant?: Tenant }) {
  const metadata = JSON.stringify(tenant?.metadata ?? {}, null, 2);
  return (
    <>
      <Field
        label="Quota"
        name="rate_quota"
        type="number"
        step="any"
        placeholder="No limit"
        defaultValue={tenant?.rate_quota ?? ''}
        hint="Events and messages a second, on each ingest replica. Past it, senders are told to try again later."
      />
      <TextArea
        label="Metadata"
        name="metadata"
        placeholder={'{"plan": "pro"}'}
        defaultValue={metadata === '{}' ? '' : metadata}
        hint="Your own notes, as a JSON object. Only the operator sees them."
      />
    </>
  );
}
