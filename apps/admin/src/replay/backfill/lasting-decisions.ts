import { type Decision, MINUTE, type Routing, SECOND, Unavailable } from '@postern/domain';
import { withTimeout } from '@postern/runtime';

const WAIT_MS = 3 * SECOND;
/** A running job tries its step far more often. One that has not asked for this long has ended, or is paused. */
const UNWANTED_MS = 5 * MINUTE;
const ROUTES = "The routing of a backfill's mail";

export type Outcome = Pick<Decision, 'matches' | 'unblocked'>;

interface Entry {
  routing: Routing;
  outcome: Promise<Outcome>;
  isDone: boolean;
  aborter: AbortController;
  expiry: NodeJS.Timeout;
}

/**
 * Patterns can take minutes, while a step holds a transaction and a worker that all tenants share. So a step does not
 * wait long. Its decisions go on without it, and a later try finds them. They stop if the routes change, or no try comes.
 */
export class LastingDecisions {
  private readonly entries = new Map<string, Entry>();

  /** Gives each email with its outcome under this routing. Throws Unavailable while some are not decided. */
  async of<Email extends { id: string }>(
    emails: Email[],
    routing: Routing,
    decide: (email: Email, signal: AbortSignal) => Promise<Outcome>,
  ): Promise<(Outcome & { email: Email })[]> {
    for (const { id } of emails) {
      const known = this.entries.get(id);
      if (known?.routing === routing) known.expiry.refresh();
      else this.drop(id);
    }
    if (emails.some(({ id }) => this.entries.get(id)?.isDone === false))
      throw new Unavailable(ROUTES, 'it is still under way');
    const outcomes = emails.map(async (email) => {
      const entry = this.entries.get(email.id) ?? this.start(email.id, routing, (signal) => decide(email, signal));
      return { email, ...(await entry.outcome) };
    });
    const decided = await withTimeout(WAIT_MS, ROUTES, Promise.all(outcomes));
    for (const { id } of emails) this.drop(id);
    return decided;
  }

  private start(id: string, routing: Routing, decide: (signal: AbortSignal) => Promise<Outcome>): Entry {
    const aborter = new AbortController();
    const expiry = setTimeout(() => this.drop(id), UNWANTED_MS).unref();
    const entry = { routing, outcome: decide(aborter.signal), isDone: false, aborter, expiry };
    this.entries.set(id, entry);
    entry.outcome.then(
      () => (entry.isDone = true),
      () => aborter.signal.aborted || this.drop(id),
    );
    return entry;
  }

  private drop(id: string): void {
    const entry = this.entries.get(id);
    this.entries.delete(id);
    clearTimeout(entry?.expiry);
    if (entry?.isDone === false) entry.aborter.abort(new Unavailable(ROUTES, 'it was stopped'));
  }
}
