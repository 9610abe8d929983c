import { isPortal } from '../portal/is-portal';
import { Check, Field } from '../ui/fields';
import { Loaded } from '../ui/loaded';
import { useEventTypes } from './event-types';

const HINT = isPortal
  ? 'Exact names, a prefix such as invoice.*, or * for all.'
  : 'Such as order.paid, invoice.* or *. Leave it empty for a webhook that gets mail through a route.';

/** A box for each type of the catalogue, and a field for all else. Each input is named `event_types`. */
export function SubscriptionFields({ chosen = [] }: { chosen?: string[] }) {
  return (
    <Loaded query={useEventTypes()}>
      {(types) => (
        <>
          {types.length > 0 && (
            <fieldset>
              <legend>Event types</legend>
              <div className="choices">
                {types.map(({ name, description }) => (
                  <Check
                    key={name}
                    label={name}
                    hint={description}
                    name="event_types"
                    value={name}
                    defaultChecked={chosen.includes(name)}
                  />
                ))}
              </div>
            </fieldset>
          )}
          <Field
            label={types.length > 0 ? 'Other event types' : 'Event types'}
            name="event_types"
            defaultValue={chosen.filter((wanted) => !types.some(({ name }) => name === wanted)).join(', ')}
            hint={HINT}
          />
        </>
      )}
    </Loaded>
  );
}

const NOTICES = {
  'webhook.unhealthy': "A webhook's circuit breaker opens.",
  'webhook.recovered': 'It closes again.',
  'delivery.exhausted': 'A delivery has finally failed.',
};

/** For a webhook for all tenants, which gets nothing but notices. */
export function NoticeFields({ chosen = Object.keys(NOTICES) }: { chosen?: string[] }) {
  return (
    <fieldset>
      <legend>Notices</legend>
      {/* So that the form has the field even with no box ticked. */}
      <input type="hidden" name="event_types" />
      {Object.entries(NOTICES).map(([name, hint]) => (
        <Check
          key={name}
          label={name}
          hint={hint}
          name="event_types"
          value={name}
          defaultChecked={chosen.includes(name)}
        />
      ))}
    </fieldset>
  );
}
