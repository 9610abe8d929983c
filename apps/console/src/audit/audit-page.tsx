import { usePages } from '../api/queries';
import type { Item } from '../api/types';
import { Paged } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, Table } from '../ui/table';
import { Badge, Line, Time } from '../ui/values';
import { AuditTarget, useNames } from './audit-target';

type Entry = Item<'GET /v1/audit'>;

export function AuditPage() {
  const nameOf = useNames();
  const holderOf = (id: string) => (id === 'operator' ? 'The operator' : (nameOf(id) ?? `Key ${id}`));
  const actorOf = ({ actor }: Entry) =>
    actor.startsWith('portal:')
      ? `Portal link from \u2068${holderOf(actor.slice('portal:'.length))}\u2069`
      : holderOf(actor);
  const columns: Column<Entry>[] = [
    { head: 'Action', look: 'grow wrap', cell: (entry) => <Action entry={entry} name={nameOf(entry.target_id)} /> },
    {
      head: 'By',
      look: 'grow wide',
      cell: (entry) => (
        <>
          <Line>{actorOf(entry)}</Line>
          {entry.via === 'grpc' && <small>over gRPC</small>}
        </>
      ),
    },
    { head: 'Fields sent', look: 'grow wrap muted wide', cell: ({ fields }) => fields.join(', ') },
    { head: 'When', look: 'end muted', cell: ({ created_at }) => <Time at={created_at} /> },
  ];
  return (
    <Page title="Audit trail" about="Who changed or replayed what. No value is kept, and refused calls are not listed.">
      <Paged query={usePages('GET /v1/audit')} empty={<Empty title="Nothing has been changed or replayed yet" />}>
        {(entries) => <Table rows={entries} columns={columns} />}
      </Paged>
    </Page>
  );
}

function Action({ entry: { action, target_id, outcome }, name }: { entry: Entry; name?: string }) {
  return (
    <>
      <code>{action}</code> {outcome === 'unknown' && <Badge tone="warn">Outcome unknown</Badge>}
      {target_id && <AuditTarget action={action} id={target_id} name={name} />}
    </>
  );
}
