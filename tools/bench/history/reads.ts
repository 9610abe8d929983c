import { DAY } from '@postern/domain';
import type { Client } from '../../harness/client';
import { figure, medianOf, tableHead, tableRow } from '../report';
import type { Rig } from '../rig';
import type { History } from './fill';

const CALLS = 5;

const daysAgo = (days: number) => new Date(Date.now() - days * DAY).toISOString();

/** Every query that takes one choice of each list. */
const combinations = (...lists: string[][]) =>
  lists.reduce((all, list) => all.flatMap((query) => list.map((part) => [query, part].filter(Boolean).join('&'))));

/** Prints the slowest first call among the paths, and the range of their medians after that. */
async function reportCalls(name: string, client: Client, paths: string[]): Promise<void> {
  const [firsts, medians]: [number[], number[]] = [[], []];
  for (const path of paths) {
    const times: number[] = [];
    while (times.length <= CALLS) {
      const start = performance.now();
      await client.get(path);
      times.push(performance.now() - start);
    }
    firsts.push(times.shift() ?? NaN);
    medians.push(medianOf(times, Number));
  }
  const range = [...new Set([Math.min(...medians), Math.max(...medians)].map(figure))].join(' to ');
  console.log(tableRow(name, paths.length, Math.max(...firsts), range));
}

/** Prints how long the lists and look-ups take. */
export async function reportReads(rig: Rig, { tenantIds }: History): Promise<void> {
  const [client, withManyTypes] = tenantIds.map((id) => rig.operator.actingOn(id)) as [Client, Client];
  const { data } = await client.get<{ data: [Record<'id' | 'event_id' | 'webhook_id', string>] }>(
    `/v1/deliveries?until=${daysAgo(20)}`,
  );
  const [{ id, event_id, webhook_id }] = data;
  const types = ['', 'event_type=type.7', 'event_type=rare', 'event_type=unknown'];
  const pages = ['', 'limit=250', `since=${daysAgo(15)}&until=${daysAgo(10)}`];
  const filters = combinations(['', `webhook_id=${webhook_id}`], types, ['', 'status=delivered', 'status=failed']);
  const at = (path: string, queries: string[]) => queries.map((query) => `${path}?${query}`);

  console.log(tableHead('Call', 'Variants', 'Slowest first call, ms', 'Medians, ms'));
  await reportCalls('One delivery, its payload, one event, or its deliveries', client, [
    `/v1/deliveries/${id}`,
    `/v1/deliveries/${id}/payload`,
    `/v1/events/${event_id}`,
    `/v1/deliveries?event_id=${event_id}`,
  ]);
  await reportCalls('A page of deliveries', client, at('/v1/deliveries', combinations(filters, pages)));
  const events = at('/v1/events', combinations(types, ['', 'status=unrouted'], pages));
  await reportCalls('A page of events', client, events);
  await reportCalls('The same, for a tenant with 1,000 types', withManyTypes, events);
  await reportCalls('A count of the failed deliveries', client, ['/v1/deliveries/count?status=failed']);
  await reportCalls('A count that stops at its limit', client, ['/v1/deliveries/count']);
}
