import { useNavigate } from 'react-router';
import { call } from '../api/client';
import type { Domain } from '../api/types';
import { type Close, FormDialog } from '../ui/dialog';
import { Field } from '../ui/fields';
import { textOf } from '../ui/form-values';
import { Badge } from '../ui/values';

export function VerifiedBadge({ domain: { verified } }: { domain: Domain }) {
  return verified ? <Badge tone="good">Verified</Badge> : <Badge tone="warn">Not verified</Badge>;
}

export function DomainForm({ domain, close }: { domain?: Domain; close: Close }) {
  const navigate = useNavigate();
  const submit = (form: FormData) => {
    const body = { name: textOf(form, 'name') };
    return domain ? call('PATCH /v1/domains/{id}', { id: domain.id, body }) : call('POST /v1/domains', { body });
  };
  return (
    <FormDialog
      title={domain ? 'Edit the domain' : 'New domain'}
      verb={domain ? 'Save' : 'Add'}
      submit={submit}
      done={domain ? close : ({ id }) => void navigate(`/domains/${id}`)}
      close={close}
    >
      <Field
        label="Domain"
        name="name"
        required
        placeholder="inbound.example.com"
        defaultValue={domain?.name}
        hint={
          domain ? 'A new name must be verified again.' : 'Use a subdomain if the main one already gets mail elsewhere.'
        }
      />
    </FormDialog>
  );
}
