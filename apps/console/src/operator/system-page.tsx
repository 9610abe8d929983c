import { isRefusal } from '../api/client';
import { useGet, WATCH_MS } from '../api/queries';
import type { System } from '../api/types';
import { count } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Page, Section, Tiles } from '../ui/page';
import { Table } from '../ui/table';
import { RelativeTime } from '../ui/values';
import { DeadLetters } from './dead-letters';
import { HeldBack } from './held-back';

const figure = (value: number) => (value > 0 ? <strong>{count(value)}</strong> : <span className="muted">0</span>);

/** The operator watches this page during an outage, so it shows the fault and keeps trying. */
const KEEP_TRYING = { retry: (_failures: number, error: Error) => !isRefusal(error), retryDelay: WATCH_MS };

export function SystemPage() {
  const { data, error, failureReason, refetch } = useGet('GET /v1/system', {}, KEEP_TRYING);
  return (
    <Page
      title="System"
      about="All tenants together. Lag and tiers count Kafka records, and one may hold many deliveries."
    >
      <Loaded query={{ data, error: failureReason ?? error, refetch }}>{(health) => <Health system={health} />}</Loaded>
    </Page>
  );
}

function Health({ system: { consumers, held_back, tiers, backlog, dead_letters } }: { system: System }) {
  return (
    <>
      <Tiles
        tiles={{
          'Largest lag': count(Math.max(0, ...consumers.map(({ lag }) => lag))),
          'Held deliveries': count(backlog.deliveries),
          'Webhooks holding': count(backlog.webhooks),
          'Oldest held': backlog.oldest_held_at ? <RelativeTime at={backlog.oldest_held_at} /> : '–',
          'Dead letters': count(dead_letters),
        }}
      />
      <div className="columns">
        <div className="stack">
          <HeldBack tenants={held_back} />
          <Section title="Consumers">
            <Table
              rows={consumers}
              keyOf={({ group, topic }) => `${group} ${topic}`}
              columns={[
                { head: 'Group', look: 'wide', cell: ({ group }) => <code>{group}</code> },
                { head: 'Topic', cell: ({ topic }) => <code>{topic}</code> },
                { head: 'Lag', look: 'end wide', cell: ({ lag }) => figure(lag) },
              ]}
            />
          </Section>
          <DeadLetters />
        </div>
        <Section title="Retry tiers">
          <Table
            rows={tiers}
            keyOf={({ tier }) => tier}
            columns={[
              { head: 'Delay', cell: ({ tier }) => <code>{tier}</code> },
              { head: 'Waiting', look: 'end wide', cell: ({ waiting }) => figure(waiting) },
            ]}
          />
        </Section>
      </div>
    </>
  );
}
