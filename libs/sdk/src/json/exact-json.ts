import { randomHex } from '../runtime/bytes';

type Container = Record<string, unknown>;

const isContainer = (value: unknown): value is Container => typeof value === 'object' && value !== null;

/** Like `JSON.parse`, except that an integer which a number cannot hold exactly becomes a `bigint`. */
export function parseJson(text: string): unknown {
  const root = { value: JSON.parse(text) as unknown };
  const quoted = /\d{16}/.test(text) ? quoteBigIntegers(text) : text;
  if (quoted.length === text.length) return root.value;

  // The two readings have the same shape, and differ only where one has a number and the other has its digits.
  const pairs: [Container, Container][] = [[root, { value: JSON.parse(quoted) as unknown }]];
  for (const [rounded, exact] of pairs) {
    for (const [key, value] of Object.entries(rounded)) {
      const other = exact[key];
      if (isContainer(value)) pairs.push([value, other as Container]);
      else if (typeof value === 'number' && typeof other === 'string') {
        rounded[key] = BigInt(other);
        if (!Object.hasOwn(rounded, 'toJSON')) Object.defineProperty(rounded, 'toJSON', HIDDEN_TO_JSON);
      }
    }
  }
  return root.value;
}

function quoteBigIntegers(json: string): string {
  let isInString = false;
  return json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    const isBig = !isInString && /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token));
    return isBig ? `"${token}"` : token;
  });
}

/**
 * `JSON.stringify` throws on a `bigint`, which would break a program that only logs or queues its events. So whatever
 * holds one gets this method. A runtime without `JSON.rawJSON`, such as Node 20, can write the digits only as a string.
 */
function toJSON(this: Container): unknown {
  const { rawJSON = String } = JSON as { rawJSON?: (digits: string) => unknown };
  const written = (value: unknown) => (typeof value === 'bigint' ? rawJSON(String(value)) : value);
  if (Array.isArray(this)) return this.map(written);
  return Object.fromEntries(Object.entries(this).map(([key, value]) => [key, written(value)]));
}
const HIDDEN_TO_JSON = { value: toJSON, writable: true, configurable: true };

/** Like `JSON.stringify`, except that a `bigint` is written as a number with all its digits. */
export function stringifyJson(value: unknown): string {
  let mark: string | undefined;
  const text = JSON.stringify(value, function (this: Container, key, converted: unknown) {
    const original = this[key];
    if (typeof original === 'bigint') return (mark ??= randomHex()) + String(original);
    return isContainer(original) && original.toJSON === toJSON ? original : converted;
  });
  return mark ? text.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1') : text;
}
