import { MINUTE, SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import type { Client } from '../../harness/client';
import { eventually, until } from '../../harness/until';
import { EVENT_TYPE, eventData } from '../inputs';
import { figure, tableHead, tableRow } from '../report';
import type { Rig } from '../rig';
import { range } from '../tenants';

const [EVENTS, KEYS, BATCH] = [100_000, 50, 500];
const [LIVE_EVERY_MS, BEFORE_MS] = [100, 20 * SECOND];

/** Events are numbered from 0. The backfilled ones come first, and the live ones after them. */
class Run {
  /** Of each backfilled event that has arrived. */
  readonly eventIds = new Map<number, string | undefined>();
  readonly faults = { repeats: 0, underAnotherId: 0, outOfOrder: 0 };
  private readonly lastOfKey = new Map<number, number>();
  private readonly live = new Map<number, () => void>();
  private readonly dataOf = eventData(1000);
  private next = 0;

  constructor(rig: Rig) {
    rig.receiver.onArrival = (seq, body) => (this.live.get(seq) ?? (() => this.noteBackfilled(seq, body)))();
  }

  async publishHistory(client: Client, count: number): Promise<void> {
    while (this.next < count) {
      const events = range(Math.min(BATCH, count - this.next)).map(() => this.nextEvent(String(this.next % KEYS)));
      await client.post('/v1/events/batch', { events });
    }
  }

  /** Publishes for each tenant on a fixed beat while the work lasts. Gives their times from publishing to receipt. */
  async latencies(clients: Client[], work: Promise<unknown>): Promise<number[][]> {
    const stopping = new AbortController();
    const times = clients.map(async (client) => {
      const own: Promise<number>[] = [];
      do own.push(this.publishLive(client));
      while (await sleep(LIVE_EVERY_MS, stopping.signal));
      return Promise.all(own);
    });
    await work.finally(() => stopping.abort());
    return Promise.all(times);
  }

  async publishLive(client: Client): Promise<number> {
    const start = performance.now();
    const arrival = new Promise<number>((resolve) => this.live.set(this.next, () => resolve(performance.now())));
    await client.post('/v1/events', this.nextEvent('live'));
    return (await arrival) - start;
  }

  private nextEvent(ordering_key: string): object {
    return { event_type: EVENT_TYPE, ordering_key, data: JSON.parse(this.dataOf(this.next++)) as object };
  }

  private noteBackfilled(seq: number, body: string): void {
    const eventId = /evt_[0-9a-f]{32}/.exec(body)?.[0];
    if (this.eventIds.has(seq)) {
      this.faults[eventId && eventId === this.eventIds.get(seq) ? 'repeats' : 'underAnotherId']++;
      return;
    }
    if (seq < (this.lastOfKey.get(seq % KEYS) ?? 0)) this.faults.outOfOrder++;
    this.lastOfKey.set(seq % KEYS, seq);
    this.eventIds.set(seq, eventId);
  }
}

function percentiles(times: number[] = []): string {
  const sorted = times.toSorted((a, b) => a - b);
  return [0.5, 0.99].map((part) => figure(sorted[Math.ceil(part * sorted.length) - 1] ?? NaN)).join(' / ');
}

/** A backfill to an ordered webhook is killed halfway, and started a second time. Gives how many events went wrong. */
export async function reportBackfill(rig: Rig, scale: number): Promise<number> {
  const [run, count] = [new Run(rig), Math.ceil(EVENTS * scale)];
  const newTenant = async () =>
    rig.operator.actingOn((await rig.operator.post('/v1/tenants', { name: 'Backfill' })).id);
  const clients = [await newTenant(), await newTenant()] as [Client, Client];
  const [own, other] = clients;
  const since = new Date(Date.now() - MINUTE).toISOString();
  await run.publishHistory(own, count);
  await until(async () => (await rig.sql(`SELECT FROM event_rows OFFSET ${count - 1}`)).length > 0, MINUTE, SECOND);
  const webhook = { url: rig.origins.http, event_types: [EVENT_TYPE] };
  const { id } = await own.post('/v1/webhooks', { ...webhook, ordered: true });
  await other.post('/v1/webhooks', webhook);
  const start = () => own.post(`/v1/webhooks/${id}/backfill`, { since });
  const arrived = (wanted: number) => eventually(() => run.eventIds.size >= wanted, 5 * MINUTE);
  const haveEnded = async () =>
    (await own.list<{ status: string }>('/v1/replays')).every(({ status }) => status === 'done');

  await run.latencies(clients, sleep(BEFORE_MS / 4));
  const before = await run.latencies(clients, sleep(BEFORE_MS));
  const started = performance.now();
  await start();
  const first = await run.latencies(clients, arrived(count / 2));
  await rig.restart('SIGKILL');
  await start();
  // The wait for the new process to take over its partitions is not the backfill's doing.
  await Promise.all(clients.map((client) => run.publishLive(client)));
  const second = await run.latencies(clients, arrived(count));
  const seconds = (performance.now() - started) / SECOND;
  await until(haveEnded, MINUTE, 250);
  await rig.projected();

  const { repeats, underAnotherId, outOfOrder } = run.faults;
  const missing = count - run.eventIds.size;
  console.log(tableHead('Backfilled', 'Seconds', 'Missing', 'Out of order', 'Repeats', 'Repeats under another id'));
  console.log(tableRow(count, seconds, missing, outOfOrder, repeats, underAnotherId));
  console.log(tableHead('Live events, p50 / p99 in ms', 'Before', 'Until the kill', 'After the restart'));
  for (const [index, name] of ['To the same webhook', 'Of another tenant'].entries())
    console.log(tableRow(name, ...[before, first, second].map((times) => percentiles(times[index]))));
  return missing + outOfOrder + underAnotherId;
}
