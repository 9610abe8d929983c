import { call } from '../api/client';
import { useAll } from '../api/queries';
import type { ApiKey, Scope } from '../api/types';
import { useMe, useSeesAllTenants } from '../session/me';
import { DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Check, Field } from '../ui/fields';
import { textOf } from '../ui/form-values';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, FilteredTable } from '../ui/table';
import { Badge, Line, Time } from '../ui/values';
import { RotateKey } from './rotate-key';

const SCOPES: Record<Scope, string> = {
  publish: 'Send in events and mail.',
  read: 'See deliveries, emails and settings.',
  manage: 'Change settings, replay, and make keys.',
};

const COLUMNS: Column<ApiKey>[] = [
  {
    head: 'Name',
    look: 'grow',
    cell: ({ name, all_tenants }) => (
      <>
        <Line>{name}</Line>
        {all_tenants && <Badge>All tenants</Badge>}
      </>
    ),
  },
  { head: 'Key', cell: ({ hint }) => <code>…{hint}</code> },
  { head: 'Scopes', look: 'wide', cell: ({ scopes }) => scopes.join(', ') },
  { head: 'Created', look: 'muted wide', cell: ({ created_at }) => <Time at={created_at} /> },
  { head: '', look: 'end', cell: (key) => <Actions apiKey={key} /> },
];

function Actions({ apiKey }: { apiKey: ApiKey }) {
  const { id, name, hint, scopes } = apiKey;
  const own = useMe().scopes;
  const lacking = scopes.filter((scope) => !own.includes(scope));
  if (own.includes('manage') && lacking.length > 0) {
    return <small>Only a key that can also {lacking.join(' and ')} may change it</small>;
  }
  return (
    <div className="row">
      <DialogButton label="Edit">{(close) => <EditKey id={id} close={close} />}</DialogButton>
      <RotateKey apiKey={apiKey} />
      <DeleteButton label="Revoke" deletion="DELETE /v1/api-keys/{id}" id={id} name={name}>
        Whatever uses the key that ends in {hint} stops working at once, this console included. So do the keys that it
        made.
      </DeleteButton>
    </div>
  );
}

export function KeysPage() {
  return (
    <Page
      title="API keys"
      about="Each sees this tenant alone, unless it is marked. Revoking or narrowing a key also reaches the keys that it made."
      actions={
        <DialogButton label="New key" look="primary">
          {(close) => <CreateKey close={close} />}
        </DialogButton>
      }
    >
      <Loaded query={useAll('GET /v1/api-keys')}>
        {(rows) =>
          rows.length > 0 ? (
            <FilteredTable rows={rows} columns={COLUMNS} wordsOf={({ name, hint }) => `${name} ${hint}`} />
          ) : (
            <Empty title="No keys yet">
              Give each program a key with only the scopes that it needs. One that can read also signs in to this
              console.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function bodyOf(form: FormData) {
  const scopes = (Object.keys(SCOPES) as Scope[]).filter((scope) => form.has(scope));
  if (scopes.length === 0) throw new Error('Choose at least one scope.');
  return { name: textOf(form, 'name'), scopes };
}

function CreateKey({ close }: { close: Close }) {
  const seesAllTenants = useSeesAllTenants();
  return (
    <FormDialog
      title="New key"
      verb="Create"
      submit={(form) => call('POST /v1/api-keys', { body: { ...bodyOf(form), all_tenants: form.has('all_tenants') } })}
      reveal={({ key }) => [{ title: 'The new key', secret: key, advice: 'Send it as a bearer token.' }]}
      close={close}
    >
      <Fields />
      {seesAllTenants && (
        <Check
          label="For all tenants"
          name="all_tenants"
          hint="Its scopes hold in whichever tenant a call names in X-Tenant-Id."
        />
      )}
    </FormDialog>
  );
}

function EditKey({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog title="Edit the key" edit="PATCH /v1/api-keys/{id}" id={id} bodyOf={bodyOf} close={close}>
      {(apiKey) => <Fields apiKey={apiKey} />}
    </EditDialog>
  );
}

function Fields({ apiKey }: { apiKey?: ApiKey }) {
  const own = useMe().scopes;
  // A key cannot grant a scope that it lacks.
  const offered = (Object.keys(SCOPES) as Scope[]).filter(
    (scope) => own.includes(scope) || apiKey?.scopes.includes(scope),
  );
  return (
    <>
      <Field label="Name" name="name" required defaultValue={apiKey?.name} />
      <fieldset>
        <legend>Scopes</legend>
        {offered.map((scope) => (
          <Check
            key={scope}
            name={scope}
            label={scope}
            hint={SCOPES[scope]}
            defaultChecked={apiKey?.scopes.includes(scope) ?? true}
          />
        ))}
      </fieldset>
    </>
  );
}
