export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The number of the day in UTC, counted from 1970. */
export const dayOf = (time: number): number => Math.floor(time / DAY);

let last = { second: NaN, text: '' };

/** Formatting a date is slow, and under load thousands fall in the same second. */
function secondOf(time: number): string {
  const second = Math.floor(time / SECOND);
  if (second !== last.second) last = { second, text: new Date(time).toISOString().slice(0, 19) };
  return last.text;
}

/** A time as payloads carry it: UTC, to the second. */
export const wholeSeconds = (time: number | Date): string => `${secondOf(Number(time))}Z`;

/** A time as the log carries it: UTC, to the millisecond. */
export const isoTime = (time: number): string => `${secondOf(time)}.${String(time % SECOND).padStart(3, '0')}Z`;
