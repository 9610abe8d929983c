import { type Decision, type Routing, SECOND, Unavailable } from '@postern/domain';
import { withTimeout } from '@postern/runtime';
import { LRUCache } from 'lru-cache';

const WAIT_MS = 3 * SECOND;
const MAX_KEPT = 20_000;
const ROUTES = "The routing of a backfill's mail";

export type Outcome = Pick<Decision, 'matches' | 'unblocked'>;

interface Entry {
  routing: Routing;
  outcome: Promise<Outcome>;
  isDone: boolean;
}

/**
 * Patterns can take minutes, while a step holds a transaction and a worker that all tenants share. So a step does not
 * wait long. Its decisions go on without it, and a later try finds them.
 */
export class LastingDecisions {
  private readonly entries = new LRUCache<string, Entry>({ max: MAX_KEPT });

  /** Gives each email with its outcome under this routing. Throws Unavailable while some are not decided. */
  async of<Email extends { id: string }>(
    emails: Email[],
    routing: Routing,
    decide: (email: Email) => Promise<Outcome>,
  ): Promise<(Outcome & { email: Email })[]> {
    if (emails.some(({ id }) => this.entries.get(id)?.isDone === false))
      throw new Unavailable(ROUTES, 'it is still under way');
    const outcomes = emails.map(async (email) => {
      const known = this.entries.get(email.id);
      const entry = known?.routing === routing ? known : this.keep(email.id, routing, decide(email));
      return { email, ...(await entry.outcome) };
    });
    const decided = await withTimeout(WAIT_MS, ROUTES, Promise.all(outcomes));
    for (const { id } of emails) this.entries.delete(id);
    return decided;
  }

  private keep(id: string, routing: Routing, outcome: Promise<Outcome>): Entry {
    const entry = { routing, outcome, isDone: false };
    this.entries.set(id, entry);
    outcome.then(
      () => (entry.isDone = true),
      () => this.entries.delete(id),
    );
    return entry;
  }
}
