export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A time as payloads carry it: UTC, to the second. */
export function wholeSeconds(time: number | Date): string {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}
