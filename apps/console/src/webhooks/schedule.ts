const UNITS = { d: 86_400, h: 3600, m: 60, s: 1 };
const WAIT = /(\d*\.?\d+)(?:\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?))?(?=$|[\s,;\]])/g;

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
  const text = written.trim().toLowerCase();
  if (text === '') return null;
  if (text === 'none') return [];
  if (/[^\s,;[\]]/.test(text.replace(WAIT, ''))) {
    throw new Error('retry_schedule: write waits such as 30s, 5m, 2h, or "none" for no retries.');
  }
  return [...text.matchAll(WAIT)].map(
    ([, amount, unit = 's']) => Number(amount) * UNITS[unit[0] as keyof typeof UNITS],
  );
}
