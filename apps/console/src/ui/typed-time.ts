export const TIME_FORMAT = 'YYYY-MM-DD hh:mm';

const TYPED = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T,]+(\d\d?):(\d\d)(?::(\d\d))?)?$/i;

const pad = (part = '0') => part.padStart(2, '0');

/** A time in UTC as local time, such as `2027-01-04 11:30`. Anything else stays as it is. */
export function writeTime(utc: string): string {
  const time = /^\d{4}-\d\d-\d\d(T.+Z)?$/.test(utc) ? new Date(utc) : undefined;
  if (time?.getUTCDate() !== Number(utc.slice(8, 10))) return utc;
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace('T', ' ').replace(/:00$/, '');
}

/**
 * A local time as UTC. A date means the start of that local day. Other text is given back, so that the server takes it
 * or says what is wrong with it. Dropping it would widen a filter.
 */
export function readTime(typed: string): string {
  const text = typed.trim();
  const [, year, month, day, hour, minute, second] = TYPED.exec(text) ?? [];
  const date = `${year}-${pad(month)}-${pad(day)}`;
  const time = new Date(`${date}T${pad(hour)}:${pad(minute)}:${pad(second)}`);
  // Browsers take February 30 to be a day in March.
  return time.getDate() === Number(day) ? time.toISOString() : text;
}
