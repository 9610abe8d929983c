import { call } from '../api/client';
import { checkIdIsFree } from '../api/free-id';
import { checkJson, joinJson } from '../api/json-text';
import { DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Field, TextArea } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { indent } from '../ui/json-layout';
import { More } from '../ui/more';
import { type EventType, readEventType } from './event-types';

/** A part that was not touched keeps its text. The form shows it indented, and a sample is sent as it is written. */
function jsonOf(form: FormData): string {
  const part = (name: 'example' | 'schema') => {
    const [typed, saved] = [checkJson(name, optionalOf(form, name) ?? 'null'), textOf(form, `saved.${name}`)];
    return saved && indent(saved) === indent(typed) ? saved : typed;
  };
  return joinJson({ description: textOf(form, 'description') }, { example: part('example'), schema: part('schema') });
}

async function create(form: FormData) {
  const [id, json] = [textOf(form, 'name'), jsonOf(form)];
  await checkIdIsFree('GET /v1/event-types/{name}', id, `name: the catalogue has ${id} already.`);
  return call('PUT /v1/event-types/{name}', { id, json });
}

export function NewEventType({ isFirst }: { isFirst: boolean }) {
  return (
    <DialogButton label="New event type" look="primary">
      {(close) => (
        <FormDialog title="New event type" verb="Create" submit={create} close={close}>
          {isFirst && (
            <p className="notice info">
              Once the catalogue has a type, a new subscription in any tenant must fit one of its types or a built-in
              one.
            </p>
          )}
          <Field label="Name" name="name" required placeholder="invoice.paid" />
          <Fields />
        </FormDialog>
      )}
    </DialogButton>
  );
}

export function EventTypeActions({ name }: { name: string }) {
  return (
    <>
      <DialogButton label="Edit">
        {(close) => (
          <EditDialog title={`Edit ${name}`} edit="PUT /v1/event-types/{name}" id={name} bodyOf={jsonOf} close={close}>
            {(_, json) => <Fields type={readEventType(json)} />}
          </EditDialog>
        )}
      </DialogButton>
      <DeleteButton deletion="DELETE /v1/event-types/{name}" id={name} name={name}>
        It leaves the catalogue of every tenant. Webhooks keep their subscriptions to it, and it can still be published.
      </DeleteButton>
    </>
  );
}

function Fields({ type }: { type?: EventType }) {
  const part = (label: string, name: 'example' | 'schema', hint: string) => (
    <>
      <TextArea label={label} name={name} rows={7} hint={hint} defaultValue={indent(type?.[name] ?? '')} />
      <input type="hidden" name={`saved.${name}`} value={type?.[name] ?? ''} />
    </>
  );
  return (
    <>
      <TextArea label="Description" name="description" className="prose" rows={2} defaultValue={type?.description} />
      {part('Example', 'example', 'Optional. A JSON object, which "Send a sample" sends as the data.')}
      <More title="Schema" isSet={Boolean(type?.schema)}>
        {part('JSON Schema', 'schema', 'The example must fit it. Published events are not checked.')}
      </More>
    </>
  );
}
