import { Injectable } from '@nestjs/common';
import { type Delivery, mailData, mailPayload, PROFILES, type Webhook } from '@postern/domain';
import { Evaluator, EventVariables } from '@postern/expressions';
import { Downloads, FullMailReader } from '@postern/storage';
import { EmailErased } from './erasures';

/** The webhook's filter was not decided when the delivery was made, and it is false. */
export class FilteredOut extends Error {}

/** The router has applied the filter to all other deliveries. */
const filterFor = (delivery: Delivery, { filter }: Webhook) =>
  delivery.undecided || delivery.replay_of ? filter : null;

/** Makes the body of one attempt. The download URLs of mail are new each time. */
@Injectable()
export class BodyRenderer {
  private readonly evaluator = new Evaluator();

  constructor(
    private readonly downloads: Downloads,
    private readonly fullMail: FullMailReader,
  ) {}

  /**
   * Gives a promise only where it must wait, so that a plain event is sent in the same tick. The promise may reject with
   * FilteredOut or an ExpressionError.
   */
  render(delivery: Delivery, webhook: Webhook, now: number, signal: AbortSignal): Buffer | Promise<Buffer> {
    const isPlain = !delivery.email_id && !webhook.transform && !filterFor(delivery, webhook);
    return isPlain ? eventBody(delivery, webhook, now) : this.renderLater(delivery, webhook, now, signal);
  }

  private async renderLater(delivery: Delivery, webhook: Webhook, now: number, signal: AbortSignal): Promise<Buffer> {
    const mail = delivery.email_id && (await this.mailDataOf(delivery, webhook));
    const expressions = { filter: filterFor(delivery, webhook), transform: webhook.transform };
    if (expressions.filter ?? expressions.transform) {
      const { tenant_id, event_type, event_id, occurred_at } = delivery;
      const variables = new EventVariables(event_type, event_id, occurred_at, mail ?? delivery.body);
      const { matches, body } = await this.evaluator.shape(tenant_id, expressions, variables, signal);
      if (!matches) throw new FilteredOut();
      if (body !== undefined) return Buffer.from(body);
    }
    if (!mail) return eventBody(delivery, webhook, now);
    if (webhook.body === 'data') return Buffer.from(mail);
    return mailPayload(delivery, PROFILES[webhook.profile].timestamp(delivery, now), mail);
  }

  private async mailDataOf(delivery: Delivery, { mail_content }: Webhook): Promise<string> {
    const { tenant_id, email_id } = delivery;
    if (!email_id || mail_content !== 'full') return mailData(delivery, this.downloads);
    const full = await this.fullMail.read(tenant_id, email_id);
    if (!full) throw new EmailErased();
    return mailData(delivery, this.downloads, full);
  }
}

function eventBody(delivery: Delivery, { body, profile }: Webhook, now: number): Buffer {
  return body === 'data'
    ? delivery.body
    : PROFILES[profile].payload(delivery, PROFILES[profile].timestamp(delivery, now));
}
