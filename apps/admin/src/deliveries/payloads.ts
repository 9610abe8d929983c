import { Injectable } from '@nestjs/common';
import type { InboundData } from '@postern/domain';
import { Downloads } from '@postern/storage';
import { Originals } from '../replay/originals';
import { Deliveries } from './deliveries';

export interface Payload {
  event_type: string;
  occurred_at: string;
  /** Text, since parsing it would change its numbers and the order of its keys. */
  data_json: string;
}

@Injectable()
export class Payloads {
  constructor(
    private readonly deliveries: Deliveries,
    private readonly originals: Originals,
    private readonly downloads: Downloads,
  ) {}

  async get(tenantId: string, id: string): Promise<Payload> {
    const delivery = await this.deliveries.row(tenantId, id);
    const { type, occurred_at, email_id, body } = await this.originals.of(delivery);
    if (!email_id) return { event_type: type, occurred_at, data_json: body.toString() };

    const { nonce, ...data } = JSON.parse(body.toString()) as InboundData;
    data.email.attachments = await this.downloads.sign({ tenant_id: tenantId, nonce }, data.email.attachments);
    const data_json = JSON.stringify({ ...data, replay_of: delivery.replay_of ?? undefined });
    return { event_type: type, occurred_at, data_json };
  }
}
