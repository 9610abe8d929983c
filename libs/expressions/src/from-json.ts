import { type CelInput, celList, celMap } from '@bufbuild/cel';
import { randomUUID } from 'node:crypto';
import { ExpressionError } from './expression-error';

const MAX_DEPTH = 500;

/** JSON.parse rounds long integers, so they pass through it as strings that begin with a mark which nobody can guess. */
const MARK = randomUUID();
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,100}$/;
const ORIGINAL = Symbol('original');

type Members = Record<string, unknown>;

/** Reads JSON as CEL's values. A whole number becomes an exact `int`, and any other a `double`. */
export function fromJson(text: string): CelInput {
  const value: unknown = JSON.parse(text);
  if (countValues(value) < Infinity) return convert(value, false);
  const mark = (token: string) => (LONG_INTEGER.test(token) ? `"${MARK}${token}"` : token);
  return convert(JSON.parse(text.replace(STRING_OR_NUMBER, mark)), true);
}

/** The parsed JSON behind a list or a map of the event, where JSON.stringify writes that exactly. */
export const originalOf = (value: object): object | undefined => (value as { [ORIGINAL]?: object })[ORIGINAL];

/** How many values parsed JSON holds, or Infinity if one is a number that may have been rounded. */
export function countValues(value: unknown, depth = 0): number {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? Infinity : 1;
  if (typeof value !== 'object' || value === null) return 1;
  if (depth > MAX_DEPTH) throw new ExpressionError(`data nests more than ${MAX_DEPTH} levels deep`);
  let count = 1;
  if (Array.isArray(value)) for (const element of value) count += countValues(element, depth + 1);
  else for (const key in value) count += countValues((value as Members)[key], depth + 1);
  return count;
}

function convert(value: unknown, isMarked: boolean): CelInput {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value === 'string') return isMarked && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value;
  if (typeof value !== 'object' || value === null) return value as boolean | null;
  const converted = Array.isArray(value)
    ? celList(value.map((element) => convert(element, isMarked)))
    : celMap(new LazyMembers(value as Members, isMarked));
  if (!isMarked) (converted as { [ORIGINAL]?: object })[ORIGINAL] = value;
  return converted;
}

/** An expression reads few of an event's objects, so the members of each are converted when it is first read. */
class LazyMembers implements ReadonlyMap<string, CelInput> {
  private converted?: Map<string, CelInput>;

  constructor(
    private readonly members: Members,
    private readonly isMarked: boolean,
  ) {}

  get size() {
    return this.all().size;
  }

  get(key: string) {
    return this.all().get(key);
  }

  has(key: string) {
    return this.all().has(key);
  }

  forEach(visit: (value: CelInput, key: string, map: ReadonlyMap<string, CelInput>) => void) {
    this.all().forEach(visit);
  }

  keys() {
    return this.all().keys();
  }

  values() {
    return this.all().values();
  }

  entries() {
    return this.all().entries();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  private all(): Map<string, CelInput> {
    if (this.converted) return this.converted;
    const map = new Map<string, CelInput>();
    for (const key in this.members) map.set(key, convert(this.members[key], this.isMarked));
    return (this.converted = map);
  }
}
