import { Injectable } from '@nestjs/common';
import { Database, WebhookRow } from '@postern/database';
import { correspondentOf, line, Refusal } from '@postern/domain';
import { z } from 'zod';
import { Webhooks } from '../webhooks/webhooks';
import { Deliveries } from './deliveries';

export const selection = z.strictObject({
  correspondent: line(320).optional().describe('Only the deliveries for this correspondent.'),
});

export type Selection = z.output<typeof selection> & { deliveryId?: string };
export type Decision = 'released' | 'cancelled';

const DECIDE = `
  WITH decided AS (
    UPDATE backlog SET approval = $3
    WHERE tenant_id = $1 AND webhook_id = $2 AND approval = 'awaited'
      AND ($4::text IS NULL OR correspondent = $4) AND ($5::text IS NULL OR delivery_id = $5)
    RETURNING delivery_id
  )
  SELECT count(DISTINCT delivery_id)::int FROM decided`;

/** Records what a person decides about deliveries that the loop guard holds. The webhook's dispatcher acts on it. */
@Injectable()
export class Approvals {
  constructor(
    private readonly database: Database,
    private readonly webhooks: Webhooks,
    private readonly deliveries: Deliveries,
  ) {}

  async decideAll(
    tenantId: string,
    webhookId: string,
    decision: Decision,
    { correspondent, deliveryId }: Selection,
  ): Promise<{ count: number }> {
    await this.webhooks.row(tenantId, webhookId);
    return this.database.transaction(async (manager) => {
      const parameters = [tenantId, webhookId, decision, correspondentOf(correspondent), deliveryId];
      const [decided] = await manager.query<{ count: number }[]>(DECIDE, parameters);
      // A change to the webhook is what makes its dispatcher look.
      await manager.update(WebhookRow, { tenant_id: tenantId, id: webhookId }, { updated_at: new Date() });
      return { count: decided?.count ?? 0 };
    });
  }

  async decideOne(tenantId: string, deliveryId: string, decision: Decision): Promise<{ count: number }> {
    const { webhook_id } = await this.deliveries.row(tenantId, deliveryId);
    const result = await this.decideAll(tenantId, webhook_id, decision, { deliveryId });
    if (result.count === 0) throw new Refusal('conflict', 'id: the loop guard does not hold this delivery.');
    return result;
  }
}
