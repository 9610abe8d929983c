import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from 'recharts';
import type { Stats } from '../api/types';
import { count, duration } from '../ui/format';
import type { Tone } from '../ui/values';

type Point = Stats['series'][number];

interface Series {
  name: string;
  tone: Tone;
  valueOf: (point: Point) => number | undefined;
}

const VOLUME: Series[] = [{ name: 'Deliveries', tone: 'info', valueOf: (point) => point.deliveries }];
const FAILURES: Series[] = [
  { name: 'Attempts', tone: 'warn', valueOf: (point) => point.failed_attempts },
  { name: 'Deliveries', tone: 'bad', valueOf: (point) => point.failed },
];
const LATENCY: Series[] = [
  { name: 'Median', tone: 'info', valueOf: (point) => point.latency_ms?.p50 },
  { name: 'p95', tone: 'plain', valueOf: (point) => point.latency_ms?.p95 },
];

const CLOCK = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const DATE = { month: 'short', day: 'numeric' } as const;
const AXIS = { axisLine: false, tickLine: false, tick: { fill: 'var(--muted)', fontSize: 11 } };
const TIP = { background: 'var(--surface)', border: '1px solid var(--edge)', borderRadius: 6, fontSize: 12 };
const compact = new Intl.NumberFormat('en', { notation: 'compact' });

export function Charts({ stats }: { stats: Stats }) {
  return (
    <>
      <Chart title="Volume" stats={stats} series={VOLUME} />
      <Chart title="Failures" stats={stats} series={FAILURES} />
      <Chart title="Latency" stats={stats} series={LATENCY} isTime />
    </>
  );
}

function Chart({ title, stats, series, isTime }: { title: string; stats: Stats; series: Series[]; isTime?: boolean }) {
  // Days are counted in UTC, so they are named in it too.
  const day = stats.interval === 'day' && { ...DATE, timeZone: 'UTC' };
  const tick = new Intl.DateTimeFormat('en', day || CLOCK);
  const moment = new Intl.DateTimeFormat('en', day || { ...DATE, ...CLOCK });
  return (
    <figure className="card padded">
      <figcaption>
        <strong>{title}</strong>
        {day && <span className="muted">Days in UTC</span>}
        {series.map(({ name, tone }) => (
          <small key={name} className={tone}>
            {name}
          </small>
        ))}
      </figcaption>
      <ComposedChart
        responsive
        width="100%"
        height={156}
        data={stats.series}
        barGap={0}
        barCategoryGap="14%"
        margin={{ top: 6, right: 4 }}
        aria-label={`${title} over time`}
      >
        <CartesianGrid vertical={false} stroke="var(--border)" />
        <XAxis
          {...AXIS}
          dataKey="at"
          height={22}
          minTickGap={28}
          tickFormatter={(at: string) => tick.format(new Date(at))}
        />
        <YAxis
          {...AXIS}
          width={isTime ? 52 : 36}
          tickCount={4}
          allowDecimals={false}
          tickFormatter={
            isTime ? (ms: number) => duration(ms).replace(' ', '\u00a0') : (n: number) => compact.format(n)
          }
        />
        <Tooltip
          isAnimationActive={false}
          contentStyle={TIP}
          itemStyle={{ color: 'var(--text)', padding: 0 }}
          cursor={{ stroke: 'var(--edge)' }}
          labelFormatter={(at) => typeof at === 'string' && moment.format(new Date(at))}
          formatter={(value) => (isTime ? duration : count)(Number(value))}
        />
        {series.map(({ name, tone, valueOf }) => {
          const shared = { name, dataKey: valueOf, className: tone, fill: 'var(--tone)', isAnimationActive: false };
          // A point with no neighbour has no line, so each has a dot.
          return isTime ? (
            <Line key={name} {...shared} stroke={shared.fill} strokeWidth={1.5} dot={{ r: 2, className: tone }} />
          ) : (
            <Bar key={name} {...shared} />
          );
        })}
      </ComposedChart>
    </figure>
  );
}
