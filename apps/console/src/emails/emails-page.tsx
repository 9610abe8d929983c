import { Link } from 'react-router';
import { usePages } from '../api/queries';
import type { EmailSummary } from '../api/types';
import { counted } from '../ui/format';
import { Paged } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, Table } from '../ui/table';
import { TextFilters } from '../ui/text-filters';
import { useUrlState } from '../ui/url-state';
import { Badge, Line, Time } from '../ui/values';
import { Flags } from './flags';
import { MailExample } from './mail-example';
import { senderOf, subjectOf } from './wording';

const FILTERS = { from: 'From', to: 'To', subject: 'Subject' };
const NAMES = Object.keys(FILTERS);

const COLUMNS: Column<EmailSummary>[] = [
  { head: 'Subject', look: 'grow', cell: (email) => <Line>{subjectOf(email)}</Line> },
  { head: 'From', look: 'grow', cell: (email) => <Line>{senderOf(email)}</Line> },
  { head: 'To', look: 'grow wide', cell: ({ envelope }) => <Line>{envelope.to.join(', ')}</Line> },
  {
    head: 'Notes',
    look: 'wide',
    cell: (email) => (
      <div className="row">
        <Flags email={email} />
        {email.attachments.length > 0 && <Badge>{counted(email.attachments.length, 'file')}</Badge>}
        {email.matches.length === 0 && <Badge>No webhook</Badge>}
      </div>
    ),
  },
  { head: 'Received', look: 'end muted wide', cell: ({ received_at }) => <Time at={received_at} /> },
];

export function EmailsPage() {
  const [filter, set] = useUrlState(...NAMES);
  const emails = usePages('GET /v1/transactional/inbound/emails', filter);
  const isFiltered = Object.keys(filter).length > 0;
  const empty = isFiltered ? (
    <Empty title="No email matches these filters" />
  ) : (
    <Empty title="No emails yet" example={<MailExample />}>
      Add a <Link to="/domains">domain</Link> and a <Link to="/routes">route</Link>, then send mail to it, by SMTP or
      like this.
    </Empty>
  );
  return (
    <Page title="Emails" about="All mail that was accepted, and where it went.">
      <TextFilters labels={FILTERS} filter={filter} set={set} />
      <Paged query={emails} empty={empty}>
        {(rows) => <Table rows={rows} columns={COLUMNS} linkOf={({ id }) => `/emails/${id}`} />}
      </Paged>
    </Page>
  );
}
