import { Injectable } from '@nestjs/common';
import type { Caller } from '@postern/api';
import { RouteRow } from '@postern/database';
import {
  actionSchema,
  label,
  matchSchema,
  MAX_ROUTING_COST,
  nameSchemas,
  patternsOf,
  Refusal,
  type Routing,
} from '@postern/domain';
import { z } from 'zod';
import { timestamp } from '../resources/paging';
import { Resource } from '../resources/resource';

const DEFAULT_PRIORITY = 100;

const fields = z.strictObject({
  name: label,
  priority: z.int32().describe(`Lower runs first. ${DEFAULT_PRIORITY} by default.`),
  match: matchSchema,
  actions: z
    .array(actionSchema)
    .min(1)
    .max(50)
    .refine((actions) => {
      const types = actions.map(({ type }) => type);
      return !types.includes('block') || !(types.includes('webhook') || types.includes('lifecycle'));
    }, 'block keeps the mail from every webhook, so it cannot go with webhook or lifecycle. Use two routes.'),
});

export const routeInput = fields.partial({ priority: true });
export const routeChange = fields.partial();
const matchView = z.object(matchSchema.shape);
export const routeView = z.object({ id: z.string(), ...fields.shape, match: matchView, created_at: timestamp });

nameSchemas({ RouteInput: routeInput, RouteChange: routeChange, Route: routeView, RouteMatch: matchView });

export type RouteInput = z.output<typeof routeInput>;
type RouteView = z.output<typeof routeView>;

@Injectable()
export class Routes extends Resource<RouteRow, RouteView> {
  constructor() {
    super(RouteRow, 'route');
  }

  present({ tenant_id, ...route }: RouteRow): RouteView {
    return route;
  }

  async create(caller: Caller, input: RouteInput): Promise<RouteView> {
    const identity = this.identity(caller);
    await this.check(caller.tenantId, input, identity.id);
    return this.insert({ ...identity, priority: DEFAULT_PRIORITY, ...input });
  }

  async update(caller: Caller, id: string, change: Partial<RouteInput>): Promise<RouteView> {
    const { tenantId } = caller;
    await this.row(tenantId, id);
    await this.check(tenantId, change, id);
    return this.modify(caller, id, () => change);
  }

  private async check(tenantId: string, { match, actions = [] }: Partial<RouteInput>, id: string): Promise<void> {
    await this.catalog.demandFresh();
    if (match) await checkPatterns(this.catalog.routing(tenantId), match, id);
    for (const [index, action] of actions.entries()) {
      if (action.type === 'webhook' && this.catalog.webhooks.get(action.webhook_id)?.tenant_id !== tenantId) {
        throw new Refusal(
          'invalid',
          `actions[${index}].webhook_id: there is no webhook ${action.webhook_id}. Create it first.`,
        );
      }
    }
  }
}

async function checkPatterns(routing: Routing, match: RouteInput['match'], routeId: string): Promise<void> {
  let total = await routing.costBeside(routeId);
  for (const [field, pattern] of patternsOf(match)) {
    const { cost, objection } = await routing.patterns.inspect(pattern);
    if (objection) throw new Refusal('invalid', `match.${field}.regex: ${objection}`);
    total += cost;
  }
  if (total <= MAX_ROUTING_COST) return;
  throw new Refusal(
    'invalid',
    "match: this tenant's patterns are too many or too complex in all. Use exact addresses, or delete some routes.",
  );
}
