import { call } from '../api/client';
import { checkJson, joinJson } from '../api/json-text';
import { DialogButton } from '../ui/actions';
import { FormDialog } from '../ui/dialog';
import { Field, TextArea } from '../ui/fields';
import { textOf } from '../ui/form-values';
import { toast } from '../ui/toasts';

function publish(form: FormData) {
  const json = joinJson({ event_type: textOf(form, 'event_type') }, { data: checkJson('data', textOf(form, 'data')) });
  return call('POST /v1/events', { json });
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
        </FormDialog>
      )}
    </DialogButton>
  );
}
