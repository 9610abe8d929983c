import { useAll } from '../api/queries';
import type { Domain } from '../api/types';
import { DialogButton } from '../ui/actions';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, FilteredTable } from '../ui/table';
import { Line, Time } from '../ui/values';
import { CreateDomain, VerifiedBadge } from './domain-form';

const COLUMNS: Column<Domain>[] = [
  { head: 'Domain', look: 'grow', cell: ({ name }) => <Line>{name}</Line> },
  { head: 'State', cell: (domain) => <VerifiedBadge domain={domain} /> },
  { head: 'Added', look: 'end muted wide', cell: ({ created_at }) => <Time at={created_at} /> },
];

export function DomainsPage() {
  return (
    <Page
      title="Domains"
      about="The domains that Postern takes mail for."
      actions={
        <DialogButton label="New domain" look="primary">
          {(close) => <CreateDomain close={close} />}
        </DialogButton>
      }
    >
      <Loaded query={useAll('GET /v1/domains')}>
        {(rows) =>
          rows.length > 0 ? (
            <FilteredTable
              rows={rows}
              columns={COLUMNS}
              linkOf={({ id }) => `/domains/${id}`}
              wordsOf={({ name }) => name}
            />
          ) : (
            <Empty title="No domains yet">
              Add one to receive mail, and you get the DNS records to set. Published events need no domain.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
