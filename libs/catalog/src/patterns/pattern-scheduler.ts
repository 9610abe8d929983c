import {
  FairLimiter,
  hasWildcard,
  inspect,
  type Inspection,
  isSimple,
  matchesAny,
  type Pattern,
  type PatternRunner,
} from '@postern/domain';
import { sleep } from '@postern/runtime';
import { LRUCache } from 'lru-cache';
import { PatternThreads } from './pattern-threads';

/** A step is one character of a glob against one of a text. This many took under 3 ms with the slowest glob that was found. */
const STEPS_AT_ONCE = 40_000;
/** What a call costs besides. A glob may have to be compiled. */
const [LITERAL_STEPS, GLOB_STEPS] = [20, 200];
const PAUSE_MS = 2;
/** A tenant that needs fewer steps than `STEPS_AT_ONCE` in this time never waits. */
const PERIOD_MS = 50;
/** In characters. Even the most costly pattern reads a text of this length quickly. */
const SHORT_TEXT_LENGTH = 2000;
/** This many steps take about a tenth of a second. Only a header that is far longer than usual needs more. */
const QUICK_STEPS = 10_000_000;
/** In characters of the patterns whose costs are kept. */
const KEPT_COSTS = 1_000_000;

/** The length of the texts with one character between each two, so that empty ones count too. */
const lengthOf = (texts: string[]): number => texts.reduce((sum, text) => sum + text.length + 1, -1);

/**
 * Keeps one tenant's patterns from holding up others. Regexes, long globs and long texts run in threads. The rest runs
 * here, and beyond a few milliseconds' worth it takes turns, with pauses. No pattern is ever skipped or cut short.
 */
export class PatternScheduler {
  private readonly threads = new PatternThreads();
  /** Slow matches have threads of their own, so that no quick one waits behind them. */
  private readonly slowThreads = new PatternThreads();
  private readonly turns = new FairLimiter(1);
  private readonly spent = new Map<string, number>();
  private readonly costs = new LRUCache<string, number>({
    maxSize: KEPT_COSTS,
    sizeCalculation: (_, key) => key.length,
  });
  private periodEnd = 0;

  constructor(private readonly now = () => performance.now()) {}

  runnerOf(tenantId: string): PatternRunner {
    return {
      matchesAny: (pattern, texts, signal) => this.matchesAny(tenantId, pattern, texts, signal),
      inspect: (pattern) => this.inspect(tenantId, pattern),
    };
  }

  private async matchesAny(
    tenantId: string,
    pattern: Pattern,
    texts: string[],
    signal?: AbortSignal,
  ): Promise<boolean> {
    const length = lengthOf(texts);
    if (length <= SHORT_TEXT_LENGTH)
      return isSimple(pattern)
        ? this.runHere(tenantId, stepsOf(pattern, texts), () => matchesAny(pattern, texts))
        : this.threads.ask(tenantId, { pattern, texts });
    const cost = await this.costOf(tenantId, pattern);
    return (cost * length <= QUICK_STEPS ? this.threads : this.slowThreads).ask(tenantId, { pattern, texts }, signal);
  }

  private async costOf(tenantId: string, pattern: Pattern): Promise<number> {
    const key = JSON.stringify(pattern);
    const cost = this.costs.get(key) ?? (await this.inspect(tenantId, pattern)).cost;
    this.costs.set(key, cost);
    return cost;
  }

  private inspect(tenantId: string, pattern: Pattern): Promise<Inspection> {
    return isSimple(pattern)
      ? this.runHere(tenantId, stepsOf(pattern, [pattern]), () => inspect(pattern))
      : this.threads.ask(tenantId, { pattern });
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
