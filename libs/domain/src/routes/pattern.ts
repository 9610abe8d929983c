import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { z } from 'zod';
import { nameSchemas } from '../schema-names';
import { messageOf } from '../errors';
import { line } from '../text';

/** A short pattern such as (a{1,900}){1,900} can compile to a program that is slow on every character. */
export const MAX_PROGRAM_SIZE = 600;
/** The most that the patterns of one tenant's routes may cost together. */
export const MAX_ROUTING_COST = 20_000;
const MAX_SIMPLE_LENGTH = 64;
/** In characters of source. */
const CACHE_SIZE = 100_000;

/** Compiling a regex can take half a second, so this checks only its shape. `inspect` does the rest. */
export const patternSchema = z.union([z.string().trim().pipe(line(500)), z.strictObject({ regex: line(500) })], {
  // For text and for an object, the fault is in the glob or in the regex, and the usual wording names it.
  error: ({ input }) =>
    ['undefined', 'string'].includes(typeof input) || Object.hasOwn(input ?? {}, 'regex')
      ? undefined
      : 'must be a glob such as *@example.com, or {"regex": "..."}',
});

nameSchemas({ RegexPattern: patternSchema.options[1] });

export type Pattern = z.output<typeof patternSchema>;

export interface Inspection {
  /** About how many steps it can take for each character of a text. */
  cost: number;
  /** Why a route may not have it. */
  objection?: string;
}

/** Runs `matchesAny` and `inspect` for one tenant, at a time and in a place where they hold up no other. */
export interface PatternRunner {
  /** Once the signal aborts, a match on long texts throws Unavailable. */
  matchesAny(pattern: Pattern, texts: string[], signal?: AbortSignal): Promise<boolean>;
  inspect(pattern: Pattern): Promise<Inspection>;
}

const programs = new LRUCache<string, RE2JS>({
  maxSize: CACHE_SIZE,
  sizeCalculation: (program, source) => Math.max(source.length + 1, program.programSize()),
  memoMethod: (source) => RE2JS.compile(source, RE2JS.CASE_INSENSITIVE | RE2JS.DOTALL),
});

/** Both kinds of pattern ignore case and run in linear time. A glob must cover the whole text; a regex may match a part. */
export function matchesAny(pattern: Pattern, texts: string[]): boolean {
  const literal = literalOf(pattern);
  if (literal !== undefined) return texts.some((text) => foldedLiteral(text) === literal);
  const program = programOf(pattern);
  // `test` would build an automaton, which can take megabytes for each pattern and several times as long.
  return texts.some((text) => program.matcher(normalized(text)).find());
}

export function inspect(pattern: Pattern): Inspection {
  if (literalOf(pattern) !== undefined) return { cost: 1 };
  try {
    const cost = programOf(pattern).programSize();
    const isTooComplex = typeof pattern !== 'string' && cost > MAX_PROGRAM_SIZE;
    return isTooComplex ? { cost, objection: 'is too complex: use smaller counts' } : { cost };
  } catch (error) {
    // RE2 quotes the expression with the flags that it was compiled with, which its author did not write.
    const fault = messageOf(error).replace('error parsing regexp: ', '').replace('`(?s)(?i)', '`');
    return { cost: 0, objection: `must be an RE2 expression, with no look-around or back-reference: ${fault}` };
  }
}

/** Whether its length alone shows that it is quick to compile and to run. */
export const isSimple = (pattern: Pattern): pattern is string =>
  typeof pattern === 'string' && (pattern.length <= MAX_SIMPLE_LENGTH || !hasWildcard(pattern));

export const hasWildcard = (glob: string): boolean => /[*?]/.test(glob);

/** Normalizing a run of combining marks takes quadratic time, so long runs are split as in Unicode's stream-safe format. */
const normalized = (text: string) => text.replace(/\p{M}{30}(?=\p{M})/gu, '$&\u034f').normalize();

export const foldedLiteral = (text: string): string => normalized(text).toLowerCase();

/** The one text that a glob without wildcards matches. */
export function literalOf(pattern: Pattern): string | undefined {
  return typeof pattern === 'string' && !hasWildcard(pattern) ? foldedLiteral(pattern) : undefined;
}

/** People write `support@` and `@example.com` to mean that the other half of the address may be anything. */
export function forAddresses(pattern: Pattern): Pattern {
  return typeof pattern === 'string' ? pattern.replace(/^@/, '*@').replace(/@$/, '@*') : pattern;
}

function programOf(pattern: Pattern): RE2JS {
  return programs.memo(typeof pattern === 'string' ? globToRegex(normalized(pattern)) : pattern.regex);
}

function globToRegex(glob: string): string {
  return `^${glob.replace(/\*+|\?|[^*?]+/g, (part) => (part.startsWith('*') ? '.*' : part === '?' ? '.' : RE2JS.quote(part)))}$`;
}
