import { isDeepStrictEqual } from 'node:util';

type Json = Record<string, unknown>;

/** These say how a schema is used in one place, so they stay beside the reference. */
const OF_THE_PLACE = ['description', 'nullable', 'default', 'readOnly'];

const isObject = (value: unknown): value is Json => typeof value === 'object' && value !== null;

/** Moves every schema that has a name, which is its `title`, to `schemas`, and gives `value` with references in their place. */
export function withReferences<T>(value: T, schemas: Record<string, object>): T {
  if (Array.isArray(value)) return value.map((item: unknown) => withReferences(item, schemas)) as T;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, withReferences(inner, schemas)] as const);
  const { title } = value;
  if (typeof title !== 'string') return Object.fromEntries(entries) as T;

  const schema = Object.fromEntries(entries.filter(([key]) => key !== 'title' && !OF_THE_PLACE.includes(key)));
  if (!isDeepStrictEqual((schemas[title] ??= schema), schema)) {
    throw new Error(`Two different schemas are named ${title}. Give one of them another name.`);
  }
  const reference = { $ref: `#/components/schemas/${title}` };
  const local = entries.filter(([key]) => OF_THE_PLACE.includes(key));
  // OpenAPI 3.0 ignores whatever stands beside a `$ref`.
  return (local.length > 0 ? { ...Object.fromEntries(local), allOf: [reference] } : reference) as T;
}
