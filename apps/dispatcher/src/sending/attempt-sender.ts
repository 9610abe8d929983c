import { Injectable } from '@nestjs/common';
import { Catalog, Vault } from '@postern/catalog';
import { Destinations, NotSent } from '@postern/destinations';
import {
  type Delivery,
  isMailNotice,
  nextStep,
  reportEmailIdOf,
  requestHeaders,
  SECOND,
  type SendResult,
  Unavailable,
} from '@postern/domain';
import { ExpressionError } from '@postern/expressions';
import { reportFault, sleep, tracing, VERSION } from '@postern/runtime';
import type { QueuedDelivery } from '../scheduling/queued-delivery';
import type { WebhookThrottle } from '../scheduling/webhook-throttle';
import { BodyRenderer, FilteredOut } from './body-renderer';
import { DeliveryRecorder } from './delivery-recorder';
import { EmailErased, Erasures } from './erasures';

const STALE_MS = 10 * SECOND;
const RECHECK_MS = 100;
const USER_AGENT = `Postern/${VERSION}`;

/** Makes one attempt at a delivery. The download URLs and the signature are new each time. */
@Injectable()
export class AttemptSender {
  constructor(
    private readonly destinations: Destinations,
    private readonly recorder: DeliveryRecorder,
    private readonly vault: Vault,
    private readonly bodies: BodyRenderer,
    private readonly erasures: Erasures,
    private readonly catalog: Catalog,
  ) {}

  /** Renders, signs, sends and records. The next request may start as soon as this one has its answer. */
  async deliver(queued: QueuedDelivery, throttle: WebhookThrottle, startNext: () => void): Promise<void> {
    const { item: delivery } = queued;
    const { webhook } = throttle;
    let result: SendResult;
    try {
      const emailId =
        delivery.email_id ??
        reportEmailIdOf(delivery.replay_of ?? delivery.event_id, delivery.event_type, delivery.body);
      if (emailId) await this.erasures.check(delivery.tenant_id, emailId);
      if (webhook.url_by_portal && this.isMailNotice(delivery)) throw new FilteredOut();
      let now = Date.now();
      const rendered = this.bodies.render(delivery, webhook, now, queued.partition.signal);
      const body = rendered instanceof Promise ? await rendered : rendered;
      // An expression may wait long for its turn. The email may be erased meanwhile, and a signature must be fresh.
      if (emailId && Date.now() - now > RECHECK_MS) await this.erasures.check(delivery.tenant_id, emailId);
      if (body !== rendered && Date.now() - now > STALE_MS) now = Date.now();
      const credentials = this.vault.open(webhook);
      const span = tracing.spans?.attempt(delivery);
      const headers = requestHeaders(span?.delivery ?? delivery, webhook, credentials, {
        body,
        now,
        userAgent: USER_AGENT,
      });
      const message = {
        headers,
        body,
        delivery,
        emailId,
        isInBacklog: queued.source === 'backlog',
        signal: queued.partition.signal,
      };
      result = await this.destinations.of(webhook).send(webhook, message, credentials);
      span?.end(result);
    } catch (error) {
      return this.handleUnsent(queued, error, throttle, startNext);
    }
    const step = nextStep(webhook, delivery, result);
    // Where the partition is lost, its next owner repeats a failed attempt. A retry from here too would double it.
    if (step.kind !== 'succeed' && !queued.partition.isOwned()) {
      throttle.end(queued);
      return;
    }
    throttle.observe(queued, result, step);
    throttle.end(queued);
    if (step.kind === 'succeed') queued.noteSuccess?.();
    startNext();
    // It is returned without `await`, so that the request's body and headers are freed while the log is written.
    return this.recorder.attempted(queued, result, step);
  }

  /** The router leaves these out. This finds one that is replayed, or was queued before the address changed. */
  private isMailNotice({ tenant_id, event_type, body }: Delivery): boolean {
    return isMailNotice({ type: event_type, body }, () => this.catalog.routing(tenant_id).mailWebhooks());
  }

  /** None of this is the endpoint's doing, so it does not count for the breaker. */
  private async handleUnsent(
    queued: QueuedDelivery,
    error: unknown,
    throttle: WebhookThrottle,
    startNext: () => void,
  ): Promise<void> {
    if (error instanceof NotSent) {
      queued.requeue();
      throttle.end(queued);
      startNext();
      return;
    }
    if (error instanceof Unavailable) {
      reportFault(error);
      // It stays in flight meanwhile, which slows the webhook down. Then it queues again, and meets a pause or a new URL.
      await sleep(SECOND, queued.partition.signal);
      queued.requeue();
      throttle.end(queued);
      return;
    }
    const isExpected = [EmailErased, FilteredOut, ExpressionError].some((kind) => error instanceof kind);
    if (!isExpected) await queued.partition.reject(queued, error);
    throttle.end(queued);
    startNext();
    if (!isExpected) await queued.complete();
    else if (error instanceof ExpressionError) await this.recorder.expressionFailed(queued, error.message);
    else await this.recorder.drop(queued, error instanceof FilteredOut ? 'filtered' : 'cancelled');
  }
}
