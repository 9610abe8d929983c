import { InvalidArgumentError } from 'commander';

/** Readers of options' values, for commander. */

function refuse(sentence: string): never {
  throw new InvalidArgumentError(sentence);
}

/** An option that may be repeated, or given with commas. */
export const list = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(',').flatMap((entry) => entry.trim() || []),
];

/** An unset shell variable must not make a command act on every webhook, or on the default tenant. */
export const id = (value: string): string => value.trim() || refuse('It must be an id.');

export const whole = (value: string): number =>
  /^\s*[1-9]\d*\s*$/.test(value) ? Number(value) : refuse('It must be a whole number, from 1.');

export const seconds = (value: string): number[] =>
  list(value).map((wait) => (Number(wait) >= 0 ? Number(wait) : refuse('It must be seconds, such as 1,5,30.')));

/** A number a second, or `none`. Commander would turn a null into an empty text. */
export function quota(value: string): number | 'none' {
  if (value.trim().toLowerCase() === 'none') return 'none';
  return Number(value) > 0 && Number(value) < Infinity
    ? Number(value)
    : refuse('It must be a number above 0, or none.');
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

/** Reads a time span before now, or a day in UTC. A full timestamp is passed on for Postern to check. */
export function time(value: string): string {
  const text = value.trim();
  const [, count, unit = ''] = /^(\d{1,5}) ?([smhd])$/.exec(text) ?? [];
  if (count) return new Date(Date.now() - Number(count) * (UNIT_SECONDS[unit] ?? 0) * 1000).toISOString();
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return `${text}T00:00:00Z`;
  return /^\d{4}-/.test(text) ? text : refuse('It must be like 30m, 2h, 7d, 2027-01-04 or 2027-01-04T09:15:00Z.');
}

export function resumePoint(value: string): { run: string; skip: number } {
  const [, run, skip] = /^([0-9a-f]{16}):(\d+)$/.exec(value.trim()) ?? [];
  return run ? { run, skip: Number(skip) } : refuse('It must be what an earlier `postern publish` printed.');
}

export function encoding(value: string): string {
  try {
    return new TextDecoder(value).encoding;
  } catch {
    return refuse('It must be an encoding such as utf-8, utf-16le or windows-1252.');
  }
}
