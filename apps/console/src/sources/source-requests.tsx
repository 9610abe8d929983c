import { Link } from 'react-router';
import type { Item } from '../api/types';
import { counted } from '../ui/format';
import { Empty } from '../ui/page';
import { type Column, Table } from '../ui/table';
import { Badge, Time } from '../ui/values';

export type SourceRequest = Item<'GET /v1/sources/{id}/requests'>;

const COLUMNS: Column<SourceRequest>[] = [
  {
    head: 'Result',
    cell: ({ accepted, problems }) =>
      accepted ? (
        <Badge tone={problems.length > 0 ? 'warn' : 'good'}>Accepted</Badge>
      ) : (
        <Badge tone="bad">Refused</Badge>
      ),
  },
  { head: 'Detail', look: 'grow wrap widest', cell: (request) => <Detail request={request} /> },
  { head: 'Received', look: 'end muted', cell: ({ received_at }) => <Time at={received_at} /> },
];

export function SourceRequests({ requests }: { requests: SourceRequest[] }) {
  if (requests.length === 0) {
    return (
      <Empty title="No request has come yet">
        The last 50 that are accepted and the last 50 that are refused show here by themselves.
      </Empty>
    );
  }
  return <Table rows={requests.map((request, index) => ({ ...request, id: String(index) }))} columns={COLUMNS} />;
}

function Detail({ request: { event_count, email_id, detail, problems } }: { request: SourceRequest }) {
  return (
    <>
      {event_count > 0 && <div>{counted(event_count, 'event')}</div>}
      {email_id && <Link to={`/emails/${email_id}`}>An email</Link>}
      {[detail, ...problems].map(
        (text, index) =>
          text && (
            <div key={index}>
              <bdi>{text}</bdi>
            </div>
          ),
      )}
    </>
  );
}
