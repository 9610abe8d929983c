import { MAX_PROGRAM_SIZE } from './pattern';

/** The most that the patterns of one tenant's routes may cost together. */
export const MAX_ROUTING_COST = 20_000;
/** In characters. The most costly pattern, among the most costly routes, still reads this many. */
export const MIN_MATCHED_LENGTH = 2000;
const MAX_MATCHED_LENGTH = 100_000;

/** Tenants share the time spent on routes. A pattern reads more only if neither it nor the message exceeds the worst case. */
export function matchedLength(patternCost: number, routingCost: number): number {
  const times = Math.min(MAX_PROGRAM_SIZE / patternCost, MAX_ROUTING_COST / routingCost);
  return Math.min(Math.floor(MIN_MATCHED_LENGTH * Math.max(times, 1)), MAX_MATCHED_LENGTH);
}

/** The length of the values with one character between each two, so that empty values count too. */
export const lengthOf = (values: string[]): number => values.reduce((sum, value) => sum + value.length + 1, -1);

export function startOf(values: string[], length: number): string[] {
  let room = length;
  return values.flatMap((value) => {
    const start = room > 0 ? value.slice(0, room) : [];
    room -= value.length + 1;
    return start;
  });
}
