import type { Vitals } from '../system/vitals';

const MB = 1e6;

/** What each may grow by, beside its own wandering. Resident memory also holds garbage and free pages, so it wanders most. */
const SLACK: Vitals = { resident: 32 * MB, live: 4 * MB, sockets: 10, timers: 20 };

export interface Trend {
  name: keyof Vitals;
  middle: number;
  last: number;
  allowed: number;
}

/** The first third of the samples is the warm-up. Medians of the others ignore a passing burst. */
export function trendsOf(samples: Vitals[]): Trend[] {
  const third = Math.floor(samples.length / 3);
  if (third < 3) throw new Error(`${samples.length} samples are too few to show a trend`);
  return (Object.keys(SLACK) as (keyof Vitals)[]).map((name) => {
    const values = samples.slice(-2 * third).map((sample) => sample[name]);
    const median = (part: number[]) => sorted(part)[third >> 1] ?? NaN;
    const [middle, last] = [median(values.slice(0, third)), median(values.slice(third))];
    return { name, middle, last, allowed: SLACK[name] + 2 * usualStep(values) };
  });
}

/** Pools and buffers in use come and go between samples, while a leak adds little from one to the next. */
function usualStep(values: number[]): number {
  const steps = sorted(values.slice(1).map((value, index) => Math.abs(value - (values[index] ?? NaN))));
  const usual = steps.slice(0, Math.floor(steps.length * 0.9));
  return usual.reduce((sum, step) => sum + step, 0) / usual.length;
}

const sorted = (values: number[]) => [...values].sort((a, b) => a - b);

export const isFlat = ({ middle, last, allowed }: Trend): boolean => last - middle <= allowed;

export function describeTrend({ name, middle, last }: Trend): string {
  if (SLACK[name] < MB) return `${name} ${middle} to ${last}`;
  return `${name} ${(middle / MB).toFixed(1)} to ${(last / MB).toFixed(1)} MB`;
}
