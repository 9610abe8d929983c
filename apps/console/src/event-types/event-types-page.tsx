import { REFRESH_MS } from '../api/queries';
import { isPortal } from '../portal/is-portal';
import { useMe } from '../session/me';
import { Json } from '../ui/json';
import { Loaded } from '../ui/loaded';
import { Empty, Page, Section } from '../ui/page';
import { EventTypeActions, NewEventType } from './event-type-form';
import { type EventType, useEventTypes } from './event-types';

export function EventTypesPage() {
  const { operator } = useMe();
  const types = useEventTypes(REFRESH_MS);
  const empty = (
    <Empty title="No event types are listed yet">
      {!isPortal && 'The operator lists them here, for all tenants. Until then, a webhook may subscribe to any name.'}
    </Empty>
  );
  return (
    <Page
      title="Event types"
      about="The events that a webhook can subscribe to, and the data that each carries."
      actions={operator && <NewEventType isFirst={types.data?.length === 0} />}
    >
      <Loaded query={types}>
        {(all) => (all.length > 0 ? all.map((type) => <Entry key={type.name} type={type} />) : empty)}
      </Loaded>
    </Page>
  );
}

function Entry({ type: { name, description, example, schema } }: { type: EventType }) {
  const part = (summary: string, json?: string) =>
    json && (
      <details>
        <summary>{summary}</summary>
        <Json json={json} />
      </details>
    );
  return (
    <Section title={name} actions={useMe().operator && <EventTypeActions name={name} />}>
      <div className="card padded stack">
        {description ? <p dir="auto">{description}</p> : <p className="muted">It has no description.</p>}
        {part('Example', example)}
        {part('Schema', schema)}
      </div>
    </Section>
  );
}
