import { Injectable } from '@nestjs/common';
import { DeletionStore, DeliveryStore, EmailStore } from '@postern/database';
import { changeOf, earlyCancellation, type Named } from '@postern/domain';
import { DeadlineProducer } from '@postern/kafka';
import { writeToLog } from '@postern/messages';

/** Cancels the retries of deleted webhooks and erased emails, which the dispatcher does not see until they are due. */
@Injectable()
export class Cancellations {
  constructor(
    private readonly deletions: DeletionStore,
    private readonly producer: DeadlineProducer,
    private readonly deliveries: DeliveryStore,
    private readonly emails: EmailStore,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const due = await this.deletions.claimDue();
      if (due.length === 0) return;
      const emails = due.flatMap(({ tenant_id, email_id }) => (email_id ? { tenant_id, id: email_id } : []));
      await this.cancel(() => this.deliveries.retryingOfWebhooks(due), 'webhook_deleted', signal);
      if (emails.length === 0) continue;
      await this.cancel(() => this.deliveries.retryingOfEmails(emails.map(({ id }) => id)), 'cancelled', signal);
      const events = await this.emails.erasedEventsOf(emails);
      await this.cancel(() => this.deliveries.retryingOfEvents(events), 'cancelled', signal);
      await this.deletions.eraseCopies(emails);
    }
  }

  private async cancel(find: () => Promise<Named[]>, reason: 'webhook_deleted' | 'cancelled', signal: AbortSignal) {
    for (let rows; !signal.aborted && (rows = await find()).length > 0;) {
      const records = rows.map((row) => earlyCancellation(row, reason, Date.now()));
      await Promise.all(records.map((record) => writeToLog(this.producer, record)));
      // The consumer will fold them too, but the next batch must not find the same rows.
      await this.deliveries.fold(records.map((record) => changeOf(record)));
    }
  }
}
