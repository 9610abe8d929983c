import { Injectable } from '@nestjs/common';
import type { Caller } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { BacklogStore, DeliveryStore } from '@postern/database';
import { correspondentOf, line, nameSchemas, Refusal } from '@postern/domain';
import { z } from 'zod';
import { checkNoMailWaits } from '../webhooks/caller-rules';
import { Webhooks } from '../webhooks/webhooks';
import { Deliveries } from './deliveries';

export const selection = z.strictObject({
  correspondent: line(320).optional().describe('Only the deliveries for this correspondent.'),
  delivery_ids: z.array(line(100)).max(1000).optional().describe('Only these deliveries.'),
});

export const heldCounts = z.object({
  webhooks: z.array(z.object({ webhook_id: z.string(), count: z.int() })).describe('Those for which it holds any.'),
});

nameSchemas({ HeldSelection: selection, HeldCounts: heldCounts });

export type Selection = z.output<typeof selection>;
export type Decision = 'released' | 'cancelled';

/** Records what a person decides about deliveries that the loop guard holds. The webhook's dispatcher acts on it. */
@Injectable()
export class Approvals {
  constructor(
    private readonly backlog: BacklogStore,
    private readonly store: DeliveryStore,
    private readonly catalog: Catalog,
    private readonly webhooks: Webhooks,
    private readonly deliveries: Deliveries,
  ) {}

  async count({ tenantId, portal }: Caller): Promise<z.output<typeof heldCounts>> {
    const ids = this.catalog.webhooks.group(tenantId).map(({ id }) => id);
    const visible = ids.filter((id) => !portal?.mailWebhooks.includes(id));
    return { webhooks: await this.backlog.countAwaited(visible, portal !== undefined) };
  }

  async decideAll(caller: Caller, webhookId: string, decision: Decision, which: Selection): Promise<{ count: number }> {
    await checkNoMailWaits(caller, webhookId, this.store);
    return this.decide(caller, webhookId, decision, which);
  }

  async decideOne(caller: Caller, deliveryId: string, decision: Decision): Promise<{ count: number }> {
    const { webhook_id } = await this.deliveries.row(caller, deliveryId);
    const result = await this.decide(caller, webhook_id, decision, { delivery_ids: [deliveryId] });
    if (result.count === 0) throw new Refusal('conflict', 'id: the loop guard does not hold this delivery.');
    return result;
  }

  private async decide({ tenantId }: Caller, webhookId: string, decision: Decision, which: Selection) {
    await this.webhooks.row(tenantId, webhookId);
    const chosen = { correspondent: correspondentOf(which.correspondent), deliveryIds: which.delivery_ids };
    return { count: await this.backlog.setApproval(tenantId, webhookId, decision, chosen) };
  }
}
