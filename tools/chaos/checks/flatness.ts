import type { Vitals } from '../system/vitals';

const MB = 1e6;

/** What each may grow by. Resident memory also holds garbage and free pages, so it wanders most. */
const SLACK: Vitals = { resident: 32 * MB, live: 4 * MB, sockets: 10, timers: 20 };

export interface Trend {
  name: keyof Vitals;
  middle: number;
  last: number;
}

/** The first third of the samples is the warm-up. Medians of the others ignore a passing burst. */
export function trendsOf(samples: Vitals[]): Trend[] {
  const third = Math.floor(samples.length / 3);
  if (third < 3) throw new Error(`${samples.length} samples are too few to show a trend`);
  return (Object.keys(SLACK) as (keyof Vitals)[]).map((name) => {
    const median = (part: Vitals[]) => part.map((sample) => sample[name]).sort((a, b) => a - b)[third >> 1] ?? NaN;
    return { name, middle: median(samples.slice(-2 * third, -third)), last: median(samples.slice(-third)) };
  });
}

export const isFlat = ({ name, middle, last }: Trend): boolean => last - middle <= SLACK[name];

export function describeTrend({ name, middle, last }: Trend): string {
  if (SLACK[name] < MB) return `${name} ${middle} to ${last}`;
  return `${name} ${(middle / MB).toFixed(1)} to ${(last / MB).toFixed(1)} MB`;
}
