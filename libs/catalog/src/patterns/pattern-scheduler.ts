import {
  FairLimiter,
  hasWildcard,
  inspect,
  isSimple,
  lengthOf,
  matchesAny,
  MIN_MATCHED_LENGTH,
  type PatternRunner,
} from '@postern/domain';
import { sleep } from '@postern/runtime';
import { PatternThreads } from './pattern-threads';

/** A step is one character of a glob against one of a text. This many took under 3 ms with the slowest glob that was found. */
const STEPS_AT_ONCE = 40_000;
/** What a call costs besides. A glob may have to be compiled. */
const [LITERAL_STEPS, GLOB_STEPS] = [20, 200];
const PAUSE_MS = 2;
/** A tenant that needs fewer steps than `STEPS_AT_ONCE` in this time never waits. */
const PERIOD_MS = 50;

/**
 * Keeps one tenant's patterns from holding up others. Regexes, long globs and long texts run in threads. The rest runs
 * here, and beyond a few milliseconds' worth it takes turns, with pauses. No pattern is ever skipped.
 */
export class PatternScheduler {
  private readonly threads = new PatternThreads();
  private readonly turns = new FairLimiter(1);
  private readonly spent = new Map<string, number>();
  private periodEnd = 0;

  constructor(private readonly now = () => performance.now()) {}

  runnerOf(tenantId: string): PatternRunner {
    return {
      matchesAny: (pattern, texts) =>
        isSimple(pattern) && lengthOf(texts) <= MIN_MATCHED_LENGTH
          ? this.runHere(tenantId, stepsOf(pattern, texts), () => matchesAny(pattern, texts))
          : this.threads.ask(tenantId, { pattern, texts }),
      inspect: (pattern) =>
        isSimple(pattern)
          ? this.runHere(tenantId, stepsOf(pattern, [pattern]), () => inspect(pattern))
          : this.threads.ask(tenantId, { pattern }),
    };
  }

  private async runHere<T>(tenantId: string, steps: number, work: () => T): Promise<T> {
    const charged = () => {
      this.spent.set(tenantId, (this.spent.get(tenantId) ?? 0) + steps);
      return work();
    };
    if (this.hasSteps(tenantId)) return charged();
    return this.turns.run(tenantId, async () => {
      if (!this.hasSteps(tenantId)) {
        await sleep(PAUSE_MS);
        this.spent.delete(tenantId);
      }
      return charged();
    });
  }

  private hasSteps(tenantId: string): boolean {
    if (this.now() >= this.periodEnd) {
      this.periodEnd = this.now() + PERIOD_MS;
      this.spent.clear();
    }
    return (this.spent.get(tenantId) ?? 0) < STEPS_AT_ONCE;
  }
}

function stepsOf(glob: string, texts: string[]): number {
  const length = lengthOf(texts) + 1;
  return hasWildcard(glob) ? GLOB_STEPS + glob.length * length : LITERAL_STEPS + (glob.length + length) / 8;
}
