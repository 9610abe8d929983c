import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { DeliveryStore, EventStore, RebuildStore, type ReplayStep, UpgradeStore } from '@postern/database';
import {
  correspondentInData,
  type Deliverable,
  deliveryId,
  INBOUND,
  isNotice,
  subscribes,
  TEST_EVENT,
  type Webhook,
} from '@postern/domain';
import { Evaluator } from '@postern/expressions';
import type { StepContent } from '../step-content';
import { BackfillMail } from './backfill-mail';
import { ProjectionProgress } from './projection-progress';

/** Each email may need a read from S3, while the step's transaction is open. */
const MAX_EMAILS = 100;

const isEventId = (id: string) => id.startsWith('evt_');

/** What the steps of a backfill send: stored events and mail, under their own ids. */
@Injectable()
export class BackfillSteps {
  private readonly evaluator = new Evaluator();

  constructor(
    private readonly catalog: Catalog,
    private readonly events: EventStore,
    private readonly deliveries: DeliveryStore,
    private readonly rebuild: RebuildStore,
    private readonly upgrade: UpgradeStore,
    private readonly progress: ProjectionProgress,
    private readonly mail: BackfillMail,
  ) {}

  /** The first step. It waits until Postgres shows every event so far, and all that earlier backfills have queued. */
  async select(step: ReplayStep, { id, tenant_id }: Webhook): Promise<void> {
    const ageMs = await step.msSinceItsTurn();
    const isReady = ageMs !== null && (await this.progress.hasAllOlderThan(tenant_id, ageMs));
    if (!isReady || (await this.rebuild.isRunning(step.session))) return step.postpone();
    if (await this.upgrade.isUnderWay(step.session)) return step.postpone();

    await this.catalog.demandFresh();
    const { event_types = [], ordered = false } = this.catalog.webhooks.get(id) ?? {};
    const types = await this.events.types(tenant_id, step.session);
    const actions = this.catalog.routes.group(tenant_id).flatMap((route) => route.actions);
    const isRouted = actions.some((action) => action.type === 'webhook' && action.webhook_id === id);
    const { by_portal } = step.progress;
    // A test was meant for one webhook alone. A notice may be about mail, which a portal token must not even count.
    const isLeftOut = (type: string) => type === TEST_EVENT || (by_portal && isNotice(type));
    await step.selectForBackfill({
      types: types.filter((type) => !isLeftOut(type) && subscribes(event_types, type)),
      hasMail: !by_portal && (event_types.includes(INBOUND) || isRouted),
      isOrdered: ordered,
    });
  }

  async next(step: ReplayStep, webhook: Webhook, size: number): Promise<StepContent> {
    const { session } = step;
    const ids = await step.nextOfBackfill(size, MAX_EMAILS);
    await this.catalog.demandFresh();
    const emailIds = ids.filter((id) => !isEventId(id));
    const wanted = await this.mail.eventsFor(webhook, emailIds, session);
    const routing = this.catalog.routing(webhook.tenant_id);
    const stored = await this.events.findMany(webhook.tenant_id, ids.filter(isEventId), session);
    const taken = stored.filter((event) => routing.receiversOf(event).includes(webhook.id));
    for (const event of await this.events.touch(webhook.tenant_id, taken)) {
      wanted.set(event.id, {
        ...event,
        correspondent: webhook.loop_guard ? correspondentInData(event.body) : undefined,
      });
    }

    // A step that is taken again after a crash finds some of its deliveries. Of a pending one, Kafka may have only the log record.
    const deliveryIdOf = ({ id }: Deliverable) => deliveryId(id, webhook.id);
    const all = ids
      .flatMap((id) => wanted.get(id) ?? [])
      .map((event) => this.evaluator.select(event, [webhook.id], this.catalog.webhooks))
      .flatMap(({ event, webhookIds }) => (webhookIds.length > 0 ? event : []));
    const started = await this.deliveries.findStarted(webhook.tenant_id, all.map(deliveryIdOf), session);
    const accepted_at = Date.now();
    const events = all
      .filter((event) => !started.has(deliveryIdOf(event)))
      .map((event) => ({ ...event, accepted_at, first_accepted_at: event.accepted_at }));
    return { events, sentBeforeCrash: started.size, size: ids.length };
  }
}
