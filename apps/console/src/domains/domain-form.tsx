import { useNavigate } from 'react-router';
import { call } from '../api/client';
import type { Domain } from '../api/types';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Field } from '../ui/fields';
import { textOf } from '../ui/form-values';
import { Badge } from '../ui/values';

export function VerifiedBadge({ domain: { verified } }: { domain: Domain }) {
  return verified ? <Badge tone="good">Verified</Badge> : <Badge tone="warn">Not verified</Badge>;
}

const bodyOf = (form: FormData) => ({ name: textOf(form, 'name') });
const NAME = { label: 'Domain', name: 'name', required: true, placeholder: 'inbound.example.com' };

export function CreateDomain({ close }: { close: Close }) {
  const navigate = useNavigate();
  return (
    <FormDialog
      title="New domain"
      verb="Add"
      submit={(form) => call('POST /v1/domains', { body: bodyOf(form) })}
      done={({ id }) => void navigate(`/domains/${id}`)}
      close={close}
    >
      <Field {...NAME} hint="Use a subdomain if the main one already gets mail elsewhere." />
    </FormDialog>
  );
}

export function EditDomain({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog title="Edit the domain" edit="PATCH /v1/domains/{id}" id={id} bodyOf={bodyOf} close={close}>
      {({ name }) => <Field {...NAME} defaultValue={name} hint="A new name must be verified again." />}
    </EditDialog>
  );
}
