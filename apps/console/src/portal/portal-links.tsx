import { usePages } from '../api/queries';
import type { Item } from '../api/types';
import { DeleteButton } from '../ui/delete-button';
import { shortTime } from '../ui/format';
import { Paged } from '../ui/loaded';
import { Section } from '../ui/page';
import { type Column, Table } from '../ui/table';
import { Time } from '../ui/values';

const COLUMNS: Column<Item<'GET /v1/portal-sessions'>>[] = [
  { head: 'Created', look: 'grow', cell: ({ created_at }) => <Time at={created_at} /> },
  { head: 'Access', look: 'wide', cell: ({ read_only }) => (read_only ? 'Read only' : 'Read and manage') },
  { head: 'Id', look: 'wide', cell: ({ id }) => <code>{id}</code> },
  { head: 'Expires', look: 'muted wide', cell: ({ expires_at }) => <Time at={expires_at} /> },
  {
    head: '',
    look: 'end',
    cell: ({ id, created_at }) => (
      <DeleteButton
        label="End"
        deletion="DELETE /v1/portal-sessions/{id}"
        id={id}
        name={`the link of ${shortTime(created_at)}`}
      >
        It stops working at once, also where it is open. The tenant's other links keep working.
      </DeleteButton>
    ),
  },
];

/** The links that still work. Most tenants have none, and then nothing shows. */
export function PortalLinks() {
  const links = usePages('GET /v1/portal-sessions', { limit: 10 });
  if (!links.data?.length) return null;
  return (
    <Section title="Portal links">
      <Paged query={links} empty={null}>
        {(rows) => <Table rows={rows} columns={COLUMNS} />}
      </Paged>
    </Section>
  );
}
