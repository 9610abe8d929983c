import { call } from '../api/client';
import { checkIdIsFree } from '../api/free-id';
import { checkJson, joinJson, memberOf } from '../api/json-text';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Field, TextArea } from '../ui/fields';
import { numberOf, optionalOf, textOf } from '../ui/form-values';
import { indent } from '../ui/json-layout';
import { More } from '../ui/more';

const jsonOf = (form: FormData) =>
  joinJson(
    { name: textOf(form, 'name'), rate_quota: numberOf(form, 'rate_quota') ?? null },
    { metadata: checkJson('metadata', optionalOf(form, 'metadata') ?? '{}') },
  );

async function create(form: FormData) {
  const [id, json] = [textOf(form, 'id'), jsonOf(form)];
  if (!id) return call('POST /v1/tenants', { json });
  await checkIdIsFree('GET /v1/tenants/{id}', id, `id: there is a tenant ${id} already.`);
  return call('PUT /v1/tenants/{id}', { id, json });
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
    <EditDialog title="Edit the tenant" edit="PATCH /v1/tenants/{id}" id={id} bodyOf={jsonOf} close={close}>
      {(tenant, json) => (
        <>
          <Field label="Name" name="name" required defaultValue={tenant.name} />
          <OtherFields quota={tenant.rate_quota} metadata={memberOf(json, 'metadata')} />
        </>
      )}
    </EditDialog>
  );
}

function OtherFields({ quota, metadata = '{}' }: { quota?: number | null; metadata?: string }) {
  return (
    <>
      <Field
        label="Quota"
        name="rate_quota"
        type="number"
        step="any"
        placeholder="No limit"
        defaultValue={quota ?? ''}
        hint="Events and messages a second, on each ingest replica. Past it, senders are told to try again later."
      />
      <TextArea
        label="Metadata"
        name="metadata"
        placeholder={'{"plan": "pro"}'}
        defaultValue={metadata === '{}' ? '' : indent(metadata)}
        hint="Your own notes, as a JSON object. Only the operator sees them."
      />
    </>
  );
}
