import { z } from 'zod';
import { nameSchemas } from '../schema-names';
import { parseAddress, spellingsOf } from '../emails/address';
import { Unavailable } from '../errors';
import type { Event } from '../events/event';
import { INBOUND, isNotice } from '../events/event-types';
import { isMailNotice } from '../events/mail-notice';
import { Subscriptions } from '../events/subscriptions';
import type { PatternRunner } from './pattern';
import { type CompiledRoute, envelopeFacts, type MessageFacts, patternsOf, type Route } from './route';
import { RouteTable } from './route-table';

/** A webhook that an email goes to, with the first route that led there. */
export const emailMatchSchema = z.object({
  webhook_id: z.string(),
  route: z.object({ id: z.string(), name: z.string() }).optional(),
});

nameSchemas({ EmailMatch: emailMatchSchema });

export type Match = z.output<typeof emailMatchSchema>;

export interface RouteResult {
  route: CompiledRoute;
  result: 'matched' | 'not_matched' | 'stopped';
  /** The fields of `match` that do not hold. */
  failed: string[];
  /** The recipients for which the route runs. */
  recipients: string[];
}

export interface Decision {
  results: RouteResult[];
  matches: Match[];
  lifecycle: boolean;
  /** The recipients that no route blocks. */
  unblocked: string[];
}

/** Whether a decision on a stored email needs the raw header. What is stored has no other fields, and its subject may be cut. */
export const needsRawHeader = ({ results }: Decision): boolean =>
  results.some(
    ({ route, failed }) =>
      !failed.includes('recipient') && route.conditions.some(({ field }) => /^(?:subject$|headers\.)/.test(field)),
  );

const ORDINARY_STEPS = 100;
/** Inspecting a pattern compiles it, so each route's total is kept. */
const costs = new WeakMap<Route, number>();

/** Where one tenant's mail and events go. */
export class Routing {
  private routeTable?: RouteTable;
  private subscriptions?: Subscriptions;
  private webhookIds?: Set<string>;
  private portalWebhookIds?: Set<string>;

  constructor(
    private readonly routes: Route[],
    private readonly webhooks: { id: string; event_types: string[]; url_by_portal?: boolean }[],
    readonly patterns: PatternRunner,
  ) {}

  subscribers(type: string): string[] {
    return (this.subscriptions ??= new Subscriptions(this.webhooks)).to(type);
  }

  /** The subscribers that may have this event. A notice about mail goes to no address that a portal token chose. */
  receiversOf(event: Pick<Event, 'type' | 'body'>): string[] {
    const subscribers = this.subscribers(event.type);
    if (!isNotice(event.type)) return subscribers;
    const byPortal = (this.portalWebhookIds ??= new Set(
      this.webhooks.flatMap((it) => (it.url_by_portal ? it.id : [])),
    ));
    const others = subscribers.filter((id) => !byPortal.has(id));
    return others.length < subscribers.length && isMailNotice(event, () => this.mailWebhooks()) ? others : subscribers;
  }

  /** The webhooks that mail can reach, by a subscription or through a route. */
  mailWebhooks(): string[] {
    const actions = this.routes.flatMap((route) => route.actions);
    const routed = actions.flatMap((action) => (action.type === 'webhook' ? action.webhook_id : []));
    return [...new Set([...this.subscribers(INBOUND), ...routed])];
  }

  /** The cost of matching all routes except this one. */
  async costBeside(routeId?: string): Promise<number> {
    let sum = 0;
    for (const route of this.routes) if (route.id !== routeId) sum += costs.get(route) ?? (await this.measure(route));
    return sum;
  }

  /** Whether mail for this address, in one of the tenant's domains, is taken. RFC 5321 demands it for postmaster. */
  async takes(recipient: string): Promise<boolean> {
    if (parseAddress(recipient).mailbox === 'postmaster' || this.subscribers(INBOUND).length > 0) return true;
    const spellings = spellingsOf(recipient);
    for (const route of this.table.candidates(spellings))
      if (!route.blocks && (await this.patterns.matchesAny(route.recipient, spellings))) return true;
    return false;
  }

  /** Whether the envelope alone shows that a route blocks the mail, so that it can be refused before it is sent. */
  async refuses(recipient: string, sender: string | undefined): Promise<boolean> {
    if (!this.table.all[0]?.blocks) return false;
    const spellings = spellingsOf(recipient);
    for (const route of this.table.candidates(spellings)) {
      if (!route.blocks || route.conditions.some(({ field }) => field !== 'sender')) continue;
      if (!(await this.patterns.matchesAny(route.recipient, spellings))) continue;
      if ((await this.failedOf(route, envelopeFacts(sender))).length === 0) return true;
    }
    return false;
  }

  /** It is never cut short with a partial result. Once the signal aborts, long work throws Unavailable. */
  async decide(recipients: string[], facts: MessageFacts, signal?: AbortSignal): Promise<Decision> {
    const results = await this.evaluate(recipients, facts, signal);
    const blocked = new Set(results.flatMap((result) => (result.route.blocks ? result.recipients : [])));
    const unblocked = recipients.filter((recipient) => !blocked.has(recipient));
    if (unblocked.length === 0) return { results, matches: [], lifecycle: false, unblocked };
    const matches = new Map<string, Match>();
    let lifecycle = false;
    for (const { route } of results.filter(({ result }) => result === 'matched')) {
      for (const action of route.actions) {
        lifecycle ||= action.type === 'lifecycle';
        if (action.type !== 'webhook' || matches.has(action.webhook_id)) continue;
        matches.set(action.webhook_id, { webhook_id: action.webhook_id, route: { id: route.id, name: route.name } });
      }
    }
    for (const id of this.subscribers(INBOUND)) if (!matches.has(id)) matches.set(id, { webhook_id: id });
    const ids = (this.webhookIds ??= new Set(this.webhooks.map(({ id }) => id)));
    const exists = ({ webhook_id }: Match) => ids.has(webhook_id);
    return { results, matches: [...matches.values()].filter(exists), lifecycle, unblocked };
  }

  /** Events do not need it, so it is built with the first message. */
  private get table(): RouteTable {
    return (this.routeTable ??= new RouteTable(this.routes));
  }

  private async measure(route: Route): Promise<number> {
    let cost = 0;
    for (const [, pattern] of patternsOf(route.match)) cost += (await this.patterns.inspect(pattern)).cost;
    costs.set(route, cost);
    return cost;
  }

  private async failedOf({ conditions }: CompiledRoute, facts: MessageFacts, signal?: AbortSignal): Promise<string[]> {
    const failed = [];
    for (const it of conditions) {
      const holds =
        'holds' in it ? it.holds(facts) : await this.patterns.matchesAny(it.pattern, it.values(facts), signal);
      if (!holds) failed.push(it.field);
    }
    return failed;
  }

  /** A stop or a block applies only to the recipients that its route covers, so each is routed as if it had its own message. */
  private async evaluate(recipients: string[], facts: MessageFacts, signal?: AbortSignal): Promise<RouteResult[]> {
    const everyone = recipients.map((address) => ({ address, spellings: spellingsOf(address), stopped: false }));
    const candidates = new Set(this.table.candidates(everyone.flatMap(({ spellings }) => spellings)));
    const results: RouteResult[] = [];
    let steps = 0;
    for (const route of this.table.all) {
      const covered = [];
      for (const recipient of candidates.has(route) ? everyone : []) {
        // Ordinary mail is finished even then, so that it is not read twice.
        if (++steps > ORDINARY_STEPS && signal?.aborted)
          throw new Unavailable('The router', 'it is giving up the partition');
        if (await this.patterns.matchesAny(route.recipient, recipient.spellings)) covered.push(recipient);
      }
      const failed = covered.length === 0 ? ['recipient'] : await this.failedOf(route, facts, signal);
      const reached = failed.length > 0 ? [] : covered.filter(({ stopped }) => !stopped);
      for (const recipient of reached)
        recipient.stopped = route.blocks || route.actions.some(({ type }) => type === 'stop');
      const result = failed.length > 0 ? 'not_matched' : reached.length > 0 ? 'matched' : 'stopped';
      results.push({ route, result, failed, recipients: reached.map(({ address }) => address) });
    }
    return results;
  }
}
