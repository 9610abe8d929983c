import type { Result } from './drive';
import type { Usage } from './usage';

export interface Row extends Result {
  name: string;
  against?: string;
  /** How long after the last receipt the projection had caught up. */
  lagMs: number;
  /** Microseconds of processor time for each delivery. */
  cpu: Usage;
}

const whole = (value: number) => value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });

function shareOf(row: Row, rows: Row[]): string {
  const base = rows.find(({ name }) => name === row.against);
  return base ? `${(row.perSecond / base.perSecond).toFixed(2)} of ${base.name}` : '';
}

export const TABLE_HEAD =
  '| Work | Delivered a second | Share | p50 ms | p99 ms | Projection lag, s | CPU µs: Node, Kafka, Postgres, S3 | Missing |\n|---|---|---|---|---|---|---|---|';

export function tableRow(row: Row, rows: Row[]): string {
  const lag = (row.lagMs / 1000).toFixed(1);
  const cpu = Object.values(row.cpu).map(Math.round).join(', ');
  return `| ${[row.name, whole(row.perSecond), shareOf(row, rows), whole(row.p50), whole(row.p99), lag, cpu, row.missing].join(' | ')} |`;
}

/** Deliveries a second, as bars. */
export function chart(rows: Row[]): string {
  const most = Math.max(...rows.map(({ perSecond }) => perSecond));
  const width = Math.max(...rows.map(({ name }) => name.length));
  return rows
    .map(
      ({ name, perSecond }) =>
        `${name.padEnd(width)} ${'█'.repeat(Math.round((50 * perSecond) / most))} ${whole(perSecond)}`,
    )
    .join('\n');
}
