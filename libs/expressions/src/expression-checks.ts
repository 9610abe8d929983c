import { FairLimiter, Refusal } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { Allowances } from './allowances';
import { checkExpression } from './compile';
import { Meter } from './meter';

/** Compiles the expressions that tenants save. Each tenant gets its share of this thread for that. */
export class ExpressionChecks {
  /** A tenant has one check at a time, whatever the others do. */
  private readonly turns = new FairLimiter(1, Infinity);

  constructor(private readonly allowances = new Allowances()) {}

  /** Refuses an expression that cannot be compiled. */
  async check(tenantId: string, expressions: { filter?: string | null; transform?: string | null }): Promise<void> {
    for (const kind of ['filter', 'transform'] as const) {
      const source = expressions[kind];
      if (!source) continue;
      await this.turns.run(tenantId, async () => {
        await sleep(this.allowances.waitMs(tenantId));
        const meter = new Meter();
        const fault = checkExpression(kind, source, meter);
        this.allowances.spend(tenantId, meter.total);
        if (fault) throw new Refusal('invalid', `${kind}: ${fault}`);
      });
    }
  }
}
