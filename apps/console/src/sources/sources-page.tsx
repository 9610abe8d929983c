import { useAll } from '../api/queries';
import { DialogButton } from '../ui/actions';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, FilteredTable } from '../ui/table';
import { Badge, Line, Time } from '../ui/values';
import { lacksSecret, PROVIDERS, type Source } from './providers';
import { CreateSource } from './source-form';

const COLUMNS: Column<Source>[] = [
  { head: 'Source', look: 'grow', cell: ({ name }) => <Line>{name}</Line> },
  {
    head: 'Provider',
    cell: (source) => (
      <>
        {PROVIDERS[source.provider].name} {lacksSecret(source) && <Badge tone="warn">No secret yet</Badge>}
      </>
    ),
  },
  { head: 'Created', look: 'end muted wide', cell: ({ created_at }) => <Time at={created_at} /> },
];

export function SourcesPage() {
  return (
    <Page
      title="Sources"
      about="The addresses to which your mail providers post their events and mail."
      actions={
        <DialogButton label="New source" look="primary">
          {(close) => <CreateSource close={close} />}
        </DialogButton>
      }
    >
      <Loaded query={useAll('GET /v1/sources')}>
        {(rows) =>
          rows.length > 0 ? (
            <FilteredTable
              rows={rows}
              columns={COLUMNS}
              linkOf={({ id }) => `/sources/${id}`}
              wordsOf={({ name, provider }) => `${name} ${PROVIDERS[provider].name}`}
            />
          ) : (
            <Empty title="No sources yet">
              A source turns what Amazon SES, SendGrid, Mailgun, Postmark or Resend reports, such as bounces and
              complaints, into events of one shape.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
