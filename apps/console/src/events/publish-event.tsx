import { call } from '../api/client';
import { checkJson, joinJson } from '../api/json-text';
import { DialogButton } from '../ui/actions';
import { FormDialog } from '../ui/dialog';
import { Field, TextArea } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { More } from '../ui/more';
import { toast } from '../ui/toasts';

function publish(form: FormData) {
  const fields = {
    event_type: textOf(form, 'event_type'),
    idempotency_key: optionalOf(form, 'idempotency_key'),
    ordering_key: optionalOf(form, 'ordering_key'),
  };
  const json = joinJson(fields, { data: checkJson('data', textOf(form, 'data')) });
  return call('POST /v1/events', { json, hasOwnKey: fields.idempotency_key !== undefined });
}

export function PublishEvent() {
  return (
    <DialogButton label="Publish an event" scope="publish">
      {(close) => (
        <FormDialog
          title="Publish an event"
          verb="Publish"
          submit={publish}
          done={({ event_id }) => toast(`Published ${event_id}.`)}
          close={close}
        >
          <p>It is a real event: every webhook that subscribes to its type gets it.</p>
          <Field label="Event type" name="event_type" required placeholder="order.paid" />
          <TextArea label="Data" name="data" required rows={6} defaultValue="{}" hint="A JSON object." />
          <More title="Keys">
            <Field label="Idempotency key" name="idempotency_key" hint="A later event with the same key is not sent." />
            <Field
              label="Ordering key"
              name="ordering_key"
              hint="An ordered webhook gets the events of one key in order."
            />
          </More>
        </FormDialog>
      )}
    </DialogButton>
  );
}
