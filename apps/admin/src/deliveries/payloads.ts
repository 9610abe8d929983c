import { Injectable } from '@nestjs/common';
import type { Caller } from '@postern/api';
import { mailData } from '@postern/domain';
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

  async get(caller: Caller, id: string): Promise<Payload> {
    const delivery = await this.deliveries.row(caller, id);
    const { type, occurred_at, email_id, body } = await this.originals.of(delivery);
    const mail = { tenant_id: delivery.tenant_id, replay_of: delivery.replay_of ?? undefined, body };
    const data_json = email_id ? await mailData(mail, this.downloads) : body.toString();
    return { event_type: type, occurred_at, data_json };
  }
}
