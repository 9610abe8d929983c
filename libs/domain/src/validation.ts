import { z } from 'zod';
import { messageOf, Refusal } from './errors';
import { MAX_DEPTH } from './events/json-syntax';
import { depthOf } from './events/raw-json';
import { describeIssue } from './issue-wording';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const SHOWN_ISSUES = 5;
const WORDING = { error: describeIssue };
const compiled = new WeakMap<z.ZodType, z.ZodType>();

/** Gives the text too, for callers that must pass part of it on untouched. */
export function parseJson(bytes: Uint8Array): { text: string; value: unknown } {
  try {
    const text = utf8.decode(bytes);
    return { text, value: valueOfJson(text) };
  } catch (error) {
    throw notJson(error);
  }
}

export const notJson = (cause: unknown): Refusal =>
  Object.assign(new Refusal('malformed', `The body must be JSON in UTF-8: ${messageOf(cause)}`), { cause });

export function valueOfJson(text: string): unknown {
  if (text.length > 2 * MAX_DEPTH && depthOf(text) > MAX_DEPTH) throw new Error('it nests over 600,000 levels deep');
  return JSON.parse(text);
}

/** Checks a value, or refuses it with a sentence for each field at fault. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  const result = (compiled.get(schema) as Schema).safeParse(value, WORDING);
  if (result.success) return result.data;
  const sentences = result.error.issues.slice(0, SHOWN_ISSUES).map(({ path, message }) => {
    return path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message;
  });
  throw new Refusal('invalid', sentences.join('; ').slice(0, 2000));
}

/** A JSON object that is stored and shown again as it is. The limits keep it safe to write out. */
export const jsonObject = (maxKiB: number) =>
  z
    .record(z.string(), z.unknown(), { error: 'must be a JSON object' })
    .refine((value) => nestsWithin(value, 64), { error: 'must nest at most 64 levels deep', abort: true })
    .refine((value) => Buffer.byteLength(JSON.stringify(value)) <= maxKiB * 1024, `must be at most ${maxKiB} KiB`);

function nestsWithin(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => nestsWithin(inner, levels - 1));
}
