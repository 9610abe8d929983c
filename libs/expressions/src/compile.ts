import { type CelResult, type CelValue, isCelError, parse, plan } from '@bufbuild/cel';
import { messageOf } from '@postern/domain';
import { LRUCache } from 'lru-cache';
import { environment, running } from './environment';
import { ExpressionError } from './expression-error';
import { Instrumenter } from './instrument';
import { MAX_STEPS, Meter } from './meter';
import { type EventVariables, type ExpressionKind, VARIABLES } from './variables';

const MAX_LENGTH = 4096;
const COMPILING_STEPS_PER_CHARACTER = 5;
/** In characters of source, for each kind. It holds some 20,000 ordinary expressions. */
const CACHE_SIZE = 2_000_000;

/** The event lacks a field or an element that the expression reads. */
export class MissingField extends ExpressionError {}

interface Program {
  size: number;
  /** Throws an ExpressionError if it fails, or costs more than the meter allows. */
  run(variables: EventVariables, meter: Meter): CelValue;
}

const newCache = () => new LRUCache<string, Program>({ maxSize: CACHE_SIZE, sizeCalculation: ({ size }) => size });
const programs = { filter: newCache(), transform: newCache() };

export const isCompiled = (kind: ExpressionKind, source: string): boolean => programs[kind].has(source);

/** Gives the compiled expression, or throws an ExpressionError. */
export function programOf(kind: ExpressionKind, source: string, meter: Meter): Program {
  let program = programs[kind].get(source);
  if (!program) {
    meter.overhead += Math.min(source.length, MAX_LENGTH) * COMPILING_STEPS_PER_CHARACTER;
    try {
      programs[kind].set(source, (program = compile(kind, source)));
    } catch (error) {
      // It may have compiled a large pattern first, and would do so at each try.
      meter.overhead += MAX_STEPS;
      throw error;
    }
    meter.overhead += program.size - source.length;
  }
  return program;
}

/** Says why the expression cannot be compiled, if it cannot. */
export function checkExpression(kind: ExpressionKind, source: string, meter = new Meter()): string | undefined {
  try {
    programOf(kind, source, meter);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function compile(kind: ExpressionKind, source: string): Program {
  const expr = parseSource(source);
  const instrumenter = new Instrumenter(VARIABLES[kind]);
  instrumenter.visit(expr);
  const { patterns, steps } = instrumenter;
  const planned = plan(environment, expr) as (variables: object) => CelResult;
  return {
    size: source.length + patterns.size,
    run(variables, meter) {
      meter.charge(steps);
      running.meter = meter;
      running.patterns = patterns.bySource;
      // A missing field is an Error in the library, and its stack would cost more than the evaluation.
      const { stackTraceLimit } = Error;
      Error.stackTraceLimit = 0;
      try {
        const result = planned(variables);
        // CEL lets one error hide another, and running out of steps must not pass for a missing field.
        meter.charge(0);
        if (isCelError(result)) throw errorOf(result, source);
        return result;
      } finally {
        Error.stackTraceLimit = stackTraceLimit;
      }
    },
  };
}

function parseSource(source: string) {
  if (source.length > MAX_LENGTH) throw new ExpressionError(`it is longer than ${MAX_LENGTH} characters`);
  try {
    return parse(source).expr;
  } catch (error) {
    if (error instanceof RangeError) throw new ExpressionError('it nests too deeply');
    throw new ExpressionError(messageOf(error).replace(/^<input>:(\d+):(\d+)/, 'at line $1, column $2'));
  }
}

/** What follows a colon in the library's message may come from the event. */
function errorOf({ message, cause }: Error, source: string): ExpressionError {
  if (cause instanceof ExpressionError) return cause;
  const [kind = '', ...rest] = message.split(': ');
  const name = rest.join(': ');
  if (kind === 'field not found') {
    return new MissingField(source.includes(name) ? `the field ${name} is missing` : 'a field is missing');
  }
  if (/^index .* out of bounds/.test(kind)) return new MissingField('a list has no element at that index');
  return new ExpressionError(kind === 'type mismatch' ? message : kind);
}
