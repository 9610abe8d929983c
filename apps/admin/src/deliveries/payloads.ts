import { Injectable } from '@nestjs/common';
import type { Caller } from '@postern/api';
import { type FullMail, mailData } from '@postern/domain';
import { Downloads, FullMailReader } from '@postern/storage';
import { Originals } from '../replay/originals';
import { notFound } from '../resources/resource';
import { Deliveries } from './deliveries';
import type { PayloadQuery } from './delivery-schemas';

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
    private readonly fullMail: FullMailReader,
  ) {}

  async get(caller: Caller, id: string, { mail_content }: PayloadQuery): Promise<Payload> {
    const delivery = await this.deliveries.row(caller, id);
    const { type, occurred_at, email_id, body } = await this.originals.of(delivery, 'show');
    const mail = { tenant_id: delivery.tenant_id, replay_of: delivery.replay_of ?? undefined, body };
    const full = email_id && mail_content === 'full' ? await this.fullMailOf(mail.tenant_id, email_id) : undefined;
    const data_json = email_id ? await mailData(mail, this.downloads, full) : body.toString();
    return { event_type: type, occurred_at, data_json };
  }

  private async fullMailOf(tenantId: string, id: string): Promise<FullMail> {
    const full = await this.fullMail.read(tenantId, id);
    if (!full) throw notFound('email', id);
    return full;
  }
}
