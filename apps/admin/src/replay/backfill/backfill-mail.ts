import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { type EmailRow, EmailStore, type Session } from '@postern/database';
import {
  type Deliverable,
  factsOf,
  inboundEvent,
  type MessageFacts,
  needsRawHeader,
  parseAddress,
  type Webhook,
} from '@postern/domain';
import { loadHeaderFields } from '@postern/mail';
import { ObjectStore, rawKey } from '@postern/storage';
import pLimit from 'p-limit';
import { LastingDecisions, type Outcome } from './lasting-decisions';

const READS_AT_ONCE = 8;

/** Routes stored mail again, by today's routes, for one webhook. */
@Injectable()
export class BackfillMail {
  private readonly decisions = new LastingDecisions();

  constructor(
    private readonly catalog: Catalog,
    private readonly emails: EmailStore,
    private readonly objects: ObjectStore,
  ) {}

  /** For each of the emails that the webhook would take now, its event, by the email's id. */
  async eventsFor(webhook: Webhook, ids: string[], session: Session): Promise<Map<string, Deliverable>> {
    await this.emails.touch(webhook.tenant_id, ids);
    const rows = await this.emails.findMany(webhook.tenant_id, ids, session);
    const limit = pLimit(READS_AT_ONCE);
    const decided = await this.decisions.of(rows, this.catalog.routing(webhook.tenant_id), (row, signal) =>
      limit(() => this.decide(row, signal)),
    );

    const events = new Map<string, Deliverable>();
    for (const { email: row, matches, unblocked: to } of decided) {
      const match = matches.find(({ webhook_id }) => webhook_id === webhook.id);
      if (!match) continue;
      // A replay finds the event's id and idempotency key through the email's matches.
      const earlier = row.matches.find(({ webhook_id }) => webhook_id === webhook.id);
      if (!earlier) await this.emails.addMatch(row, match, session);
      const envelope = { ...row.email.envelope, to, tag: to.map((address) => parseAddress(address).tag).find(Boolean) };
      events.set(row.id, inboundEvent({ ...row, email: { ...row.email, envelope } }, earlier ?? match));
    }
    return events;
  }

  /** Whether one of today's routes blocks the email for any of its recipients. Throws Unavailable if they take long. */
  async isBlocked(row: EmailRow): Promise<boolean> {
    const routing = this.catalog.routing(row.tenant_id);
    const { unblocked } = await this.decisions.ofOne(row, routing, (_, signal) => this.decide(row, signal));
    return unblocked.length < row.email.envelope.to.length;
  }

  /** The raw message is read only if a route needs it. */
  private async decide(row: EmailRow, signal: AbortSignal): Promise<Outcome> {
    signal.throwIfAborted();
    const { envelope } = row.email;
    const decideWith = (fields: MessageFacts['fields']) =>
      this.catalog.routing(row.tenant_id).decide(envelope.to, factsOf(envelope.from, { ...row.email, fields }), signal);
    let decision = await decideWith([]);
    if (needsRawHeader(decision)) {
      const { readHeaderFields } = await loadHeaderFields();
      decision = await decideWith(await readHeaderFields((await this.objects.open(rawKey(row))).content));
    }
    return { matches: decision.matches, unblocked: decision.unblocked };
  }
}
