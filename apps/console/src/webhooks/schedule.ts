const UNITS = { d: 86_400, h: 3600, m: 60, s: 1 };
const WAIT = /(\d*\.?\d+)(?:\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?))?(?=$|[\s,;\]])/g;

/** Two numbers with only a comma between them, as in `1,800s` or `1,5h`, where they are no part of a longer row. */
const COMMA_IN_NUMBER = /(?<![\d.[]|\d,)(\d+),(\d+)(?![\d.\]]|,\d)(\s*[a-z])?/g;

function withoutCommaInNumber(both: string, first: string, second: string, unit = ''): string {
  const isThousands = /^[1-9]\d{0,2},\d{3}$/.test(`${first},${second}`);
  if (isThousands && unit) return first + second + unit;
  if (!isThousands && !unit) return both;
  throw new Error(
    `retry_schedule: ${first},${second} could be one wait or two. Put a space after the comma, or write one number without it.`,
  );
}

/** Seconds as people write them: `0s, 1m, 2h`. */
export function writeSchedule(schedule: number[] | null): string {
  if (schedule?.length === 0) return 'none';
  const write = (seconds: number) => {
    const [unit, length] = Object.entries(UNITS).find(([, each]) => seconds > 0 && seconds % each === 0) ?? ['s', 1];
    return `${seconds / length}${unit}`;
  };
  return schedule?.map(write).join(', ') ?? '';
}

/** Nothing means the profile's schedule, and `none` means no retries. */
export function readSchedule(written: string): number[] | null {
  const text = written.trim().toLowerCase().replace(COMMA_IN_NUMBER, withoutCommaInNumber);
  if (text === '') return null;
  if (text === 'none') return [];
  if (/[^\s,;[\]]/.test(text.replace(WAIT, ''))) {
    throw new Error('retry_schedule: write waits such as 30s, 5m, 2h, or "none" for no retries.');
  }
  return [...text.matchAll(WAIT)].map(
    ([, amount, unit = 's']) => Number(amount) * UNITS[unit[0] as keyof typeof UNITS],
  );
}
