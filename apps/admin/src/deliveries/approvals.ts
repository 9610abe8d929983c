import { Injectable } from '@nestjs/common';
import type { Caller } from '@postern/api';
import { BacklogStore, DeliveryStore } from '@postern/database';
import { correspondentOf, line, nameSchemas, Refusal } from '@postern/domain';
import { z } from 'zod';
import { checkNoMailWaits } from '../webhooks/caller-rules';
import { Webhooks } from '../webhooks/webhooks';
import { Deliveries } from './deliveries';

export const selection = z.strictObject({
  correspondent: line(320).optional().describe('Only the deliveries for this correspondent.'),
});

nameSchemas({ HeldSelection: selection });

export type Selection = z.output<typeof selection> & { deliveryId?: string };
export type Decision = 'released' | 'cancelled';

/** Records what a person decides about deliveries that the loop guard holds. The webhook's dispatcher acts on it. */
@Injectable()
export class Approvals {
  constructor(
    private readonly backlog: BacklogStore,
    private readonly store: DeliveryStore,
    private readonly webhooks: Webhooks,
    private readonly deliveries: Deliveries,
  ) {}

  async decideAll(
    caller: Caller,
    webhookId: string,
    decision: Decision,
    { correspondent, deliveryId }: Selection,
  ): Promise<{ count: number }> {
    const { tenantId } = caller;
    await this.webhooks.row(tenantId, webhookId);
    if (!deliveryId) await checkNoMailWaits(caller, webhookId, this.store);
    const chosen = { correspondent: correspondentOf(correspondent), deliveryId };
    return { count: await this.backlog.setApproval(tenantId, webhookId, decision, chosen) };
  }

  async decideOne(caller: Caller, deliveryId: string, decision: Decision): Promise<{ count: number }> {
    const { webhook_id } = await this.deliveries.row(caller, deliveryId);
    const result = await this.decideAll(caller, webhook_id, decision, { deliveryId });
    if (result.count === 0) throw new Refusal('conflict', 'id: the loop guard does not hold this delivery.');
    return result;
  }
}
