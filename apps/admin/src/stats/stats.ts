import { Injectable } from '@nestjs/common';
import { StatsStore } from '@postern/database';
import {
  ceilTo,
  DAY,
  floorTo,
  HOUR,
  instantOrDate,
  INTERVALS,
  metricsOf,
  nameSchemas,
  Refusal,
  type Stretch,
} from '@postern/domain';
import { z } from 'zod';
import { deliveryFilter } from '../deliveries/delivery-schemas';
import { timestamp } from '../resources/paging';

const MAX_BUCKETS = 5000;

const interval = z.enum(['minute', 'hour', 'day']);

export const statsQuery = z.strictObject({
  since: instantOrDate.optional().describe('Rounded down to the minute. 24 hours before `until` by default.'),
  until: instantOrDate.optional().describe('Rounded up to the minute. Now by default.'),
  interval: interval.optional().describe('By default minute up to 3 hours, hour up to 7 days, and day beyond.'),
  webhook_id: deliveryFilter.shape.webhook_id,
});

const metrics = z.object({
  deliveries: z.int().describe('Created in this time.'),
  delivered: z.int().describe('Those of them that have been delivered since.'),
  failed: z.int().describe('Those of them that have failed for good.'),
  attempts: z.int().describe('Started in this time.'),
  failed_attempts: z.int(),
  failure_rate: z.number().describe('failed_attempts over attempts, or 0.'),
  latency_ms: z
    .object({ p50: z.int(), p95: z.int(), p99: z.int() })
    .nullable()
    .describe('How long attempts took, to within 5% or 1 ms.'),
});

export const statsView = z.object({
  since: timestamp,
  until: timestamp,
  interval,
  totals: metrics,
  series: z.array(z.object({ at: timestamp, ...metrics.shape })).describe('Oldest first, in UTC, with none left out.'),
  webhooks: z.array(z.object({ webhook_id: z.string(), ...metrics.shape })).describe('Busiest first.'),
});

nameSchemas({ Latency: metrics.shape.latency_ms.unwrap(), Metrics: metrics, Stats: statsView });

export type StatsQuery = z.output<typeof statsQuery>;

@Injectable()
export class Stats {
  constructor(private readonly store: StatsStore) {}

  async get(tenantId: string, query: StatsQuery): Promise<z.output<typeof statsView>> {
    const stretch = stretchOf(query);
    const starts = bucketsOf(stretch);
    // Nothing has happened after now, so the last bucket is read whole: one row in place of its hours and minutes.
    const until = query.until ? stretch.until : ceilTo(stretch.interval, stretch.until);
    const rows = await this.store.tallies(tenantId, { ...stretch, until }, query.webhook_id);
    const buckets = new Map(rows.flatMap(({ bucket, tallies }) => (bucket ? [[bucket.getTime(), tallies]] : [])));
    return {
      since: new Date(stretch.since),
      until: new Date(stretch.until),
      interval: stretch.interval,
      totals: metricsOf([...buckets.values()].flat()),
      series: starts.map((at) => ({ at: new Date(at), ...metricsOf(buckets.get(at) ?? []) })),
      webhooks: rows
        .flatMap(({ webhook_id, tallies }) => (webhook_id ? { webhook_id, ...metricsOf(tallies) } : []))
        .sort((a, b) => b.deliveries - a.deliveries || a.webhook_id.localeCompare(b.webhook_id)),
    };
  }
}

function stretchOf(query: StatsQuery): Stretch {
  const until = ceilTo('minute', query.until?.getTime() ?? Date.now() + 1);
  const since = floorTo('minute', query.since?.getTime() ?? until - DAY);
  if (since >= until) throw new Refusal('invalid', 'since: must be before until.');
  const hours = Math.round((until - since) / HOUR);
  return { since, until, interval: query.interval ?? (hours <= 3 ? 'minute' : hours <= 7 * 24 ? 'hour' : 'day') };
}

function bucketsOf({ since, until, interval }: Stretch): number[] {
  const first = floorTo(interval, since);
  const length = Math.ceil((until - first) / INTERVALS[interval]);
  if (length > MAX_BUCKETS) {
    const fix = 'Choose a longer interval or a later since.';
    throw new Refusal('invalid', `interval: gives ${length} buckets, over the limit of ${MAX_BUCKETS}. ${fix}`);
  }
  return Array.from({ length }, (_, index) => first + index * INTERVALS[interval]);
}
