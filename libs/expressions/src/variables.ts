import type { CelInput } from '@bufbuild/cel';
import { fromJson } from './from-json';

export const VARIABLES = {
  filter: ['event_type', 'data'],
  transform: ['event_type', 'event_id', 'occurred_at', 'data'],
};
export type ExpressionKind = keyof typeof VARIABLES;

const BYTES_PER_STEP = 50;

/** What expressions see of one event. Its data is parsed when the first of them reads it, and only then. */
export class EventVariables {
  private parsed?: { value: CelInput } | { error: unknown };

  constructor(
    readonly event_type: string,
    readonly event_id: string,
    readonly occurred_at: string,
    private readonly json: Buffer | string,
  ) {}

  get data(): CelInput {
    try {
      this.parsed ??= { value: fromJson(this.json.toString()) };
    } catch (error) {
      this.parsed = { error };
    }
    if ('error' in this.parsed) throw this.parsed.error;
    return this.parsed.value;
  }

  get size(): number {
    return this.json.length;
  }

  /** What parsing has cost so far. */
  get parsingSteps(): number {
    return this.parsed ? this.json.length / BYTES_PER_STEP : 0;
  }
}
