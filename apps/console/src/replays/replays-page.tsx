import { Link } from 'react-router';
import { call } from '../api/client';
import { usePages, WATCH_MS } from '../api/queries';
import type { Replay } from '../api/types';
import { Action } from '../ui/actions';
import { count, sentence } from '../ui/format';
import { Paged } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, Table } from '../ui/table';
import { Badge, Time, type Tone } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import { describeFilter } from './describe-filter';
import { ReplayOutcome } from './replay-outcome';

const TONES: Record<Replay['status'], Tone> = { running: 'info', done: 'good', cancelled: 'plain' };

export function ReplaysPage() {
  const replays = usePages('GET /v1/replays', {}, WATCH_MS);
  const nameOf = useWebhookName(replays.data?.map(({ filter }) => filter.webhook_id) ?? []);
  const columns: Column<Replay>[] = [
    { head: 'Status', cell: ({ status }) => <Badge tone={TONES[status]}>{sentence(status)}</Badge> },
    { head: 'Deliveries', look: 'grow wrap', cell: ({ filter, kind }) => describeFilter(filter, nameOf, kind) },
    {
      head: 'Progress',
      look: 'wide',
      cell: ({ status, total, queued, skipped }) => (
        <progress aria-label="Progress" max={total || 1} value={status === 'done' ? total || 1 : queued + skipped} />
      ),
    },
    { head: 'Queued', look: 'end wide', cell: ({ total, queued }) => `${count(queued)} of ${count(total)}` },
    { head: 'Skipped', look: 'end wide', cell: ({ skipped }) => count(skipped) },
    {
      head: 'Outcome',
      look: 'wrap wide',
      cell: (replay) =>
        replay.kind === 'replay' &&
        replay.queued > 0 && (
          <ReplayOutcome key={replay.status} replay={replay} isNewest={replay === replays.data?.[0]} />
        ),
    },
    { head: 'Started', look: 'end muted wide', cell: ({ created_at }) => <Time at={created_at} /> },
    {
      head: '',
      look: 'end',
      cell: ({ id, status }) =>
        status === 'running' && <Action label="Cancel" run={() => call('POST /v1/replays/{id}/cancel', { id })} />,
    },
  ];
  const empty = (
    <Empty title="No replays yet">
      After an outage, open the <Link to="/deliveries?status=failed">failed deliveries</Link> and replay all that match.
    </Empty>
  );
  return (
    <Page title="Replays" about="Many deliveries sent again at once. A replay is done when all of them are queued.">
      <Paged query={replays} empty={empty}>
        {(rows) => <Table rows={rows} columns={columns} />}
      </Paged>
    </Page>
  );
}
