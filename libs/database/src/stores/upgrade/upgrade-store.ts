import { SECOND } from '@postern/domain';
import type { Session } from '../../database';
import { Store } from '../store';

export interface UpgradeStep {
  step: 'log' | 'keys' | 'events' | 'deliveries' | 'answers' | 'space' | 'mail_index' | 'mail_search';
  /** The tenant and the id of the last row that it has dealt with. */
  after: [string, string];
}

/** The steps that are left of the upgrade from release 0.2.0. A step that is done never comes back. */
export class UpgradeStore extends Store {
  private left?: Set<UpgradeStep['step']>;
  private checkedAt = -Infinity;

  async nextStep(session: Session = this.database): Promise<UpgradeStep | undefined> {
    return (await session.query<UpgradeStep>('SELECT step, after FROM upgrade ORDER BY place LIMIT 1'))[0];
  }

  /** It may say so for a second too long. Once the step is done, asking costs nothing. */
  async isLeft(step: UpgradeStep['step'], session: Session = this.database): Promise<boolean> {
    if (this.left?.has(step) !== false && performance.now() - this.checkedAt > SECOND) {
      this.left = new Set((await session.query<UpgradeStep>('SELECT step FROM upgrade')).map((row) => row.step));
      this.checkedAt = performance.now();
    }
    return this.left?.has(step) ?? true;
  }

  /** Whether some history has yet to reach the new tables. */
  async isUnderWay(session: Session = this.database): Promise<boolean> {
    return (await session.query(`SELECT FROM upgrade WHERE step = 'answers'`)).length > 0;
  }

  async advance({ step, after }: UpgradeStep, session: Session): Promise<void> {
    await session.query('UPDATE upgrade SET after = $2 WHERE step = $1', [step, after]);
  }

  async finish({ step }: UpgradeStep, session: Session): Promise<void> {
    await session.query('DELETE FROM upgrade WHERE step = $1', [step]);
    this.left?.delete(step);
  }
}
