import { type Decision, MINUTE, type Routing, SECOND, Unavailable } from '@postern/domain';
import { withTimeout } from '@postern/runtime';

const WAIT_MS = 3 * SECOND;
/** A running job tries its step far more often. One that has not asked for this long has ended, or is paused. */
const UNWANTED_MS = 5 * MINUTE;
const ROUTES = 'The routing of stored mail';

export type Outcome = Pick<Decision, 'matches' | 'unblocked'>;

type Decide<Email> = (email: Email, signal: AbortSignal) => Promise<Outcome>;

interface Entry {
  routing: Routing;
  outcome: Promise<Outcome>;
  isDone: boolean;
  aborter: AbortController;
  expiry: NodeJS.Timeout;
}

/**
 * Patterns can take minutes, while a step or a call holds a turn that all tenants share. So it does not
 * wait long. Its decisions go on without it, and a later try finds them. They stop if the routes change, or no try comes.
 */
export class LastingDecisions {
  private readonly entries = new Map<string, Entry>();

  /** Gives each email with its outcome under this routing. Throws Unavailable while some are not decided. */
  async of<Email extends { id: string }>(
    emails: Email[],
    routing: Routing,
    decide: Decide<Email>,
  ): Promise<(Outcome & { email: Email })[]> {
    const known = emails.map(({ id }) => this.find(id, routing));
    if (known.some((entry) => entry?.isDone === false)) throw new Unavailable(ROUTES, 'it is still under way');
    const outcomes = emails.map(async (email) => ({ email, ...(await this.outcomeOf(email, routing, decide)) }));
    return this.collect(emails, Promise.all(outcomes));
  }

  /** It also waits for a decision that is under way already. */
  ofOne<Email extends { id: string }>(email: Email, routing: Routing, decide: Decide<Email>): Promise<Outcome> {
    return this.collect([email], this.outcomeOf(email, routing, decide));
  }

  private find(id: string, routing: Routing): Entry | undefined {
    const known = this.entries.get(id);
    if (known?.routing === routing) known.expiry.refresh();
    else this.drop(id);
    return this.entries.get(id);
  }

  private outcomeOf<Email extends { id: string }>(email: Email, routing: Routing, decide: Decide<Email>) {
    return (this.find(email.id, routing) ?? this.start(email.id, routing, (signal) => decide(email, signal))).outcome;
  }

  private async collect<T>(emails: { id: string }[], outcomes: Promise<T>): Promise<T> {
    const decided = await withTimeout(WAIT_MS, ROUTES, outcomes);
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
