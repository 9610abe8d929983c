import { NOTICES, type Status, STATUSES } from '@postern/domain';
import type { Parameters } from '../../rows';
import { deliveriesOfEmails, deliveriesOfEvent, deliveriesWith } from '../history/finders';
import { inRange, newestSeconds } from '../history/listing';
import type { PageRequest } from '../paging';
import { ROW } from './delivery-row';

export type DeliveryFilter = Partial<
  Record<'webhook_id' | 'event_id' | 'event_type' | 'email_id', string> &
    Record<'since' | 'until', Date> & {
      status: Status;
      withoutMail: { mailWebhooks: string[] };
      /**
       * A row does not say what its notice is about. This keeps notices only for the webhooks whose address was set with
       * a portal token, which get none about mail.
       */
      withoutOthersNotices: boolean;
    }
>;

const COLUMNS = `${ROW}, key, origin`;

/** A type with no more deliveries of one status is found through its own index, where a webhook's list may have millions. */
const RARE_TYPE_ROWS = 250;

/** SQL for the deliveries that fit a filter, in no order. With a limit, it may leave out those that are not on that page. */
export function matching(
  tenantId: string,
  filter: DeliveryFilter & Partial<PageRequest>,
  parameters: Parameters,
): string {
  const { webhook_id, event_id, event_type, email_id, status, withoutMail, withoutOthersNotices, limit } = filter;
  const tenant = `${parameters.add(tenantId)}::text`;
  const webhook = webhook_id && `${parameters.add(webhook_id)}::text`;
  const type = event_type && `${parameters.add(event_type)}::text`;
  const email = email_id && `${parameters.add(email_id)}::text`;
  const statuses = `${parameters.add(status ? [status] : STATUSES)}::text[]`;
  const range = inRange(filter, parameters);
  const conditions = [
    email && `email_id = ${email}`,
    withoutMail && `email_id IS NULL AND webhook_id <> ALL(${parameters.add(withoutMail.mailWebhooks)}::text[])`,
    withoutOthersNotices &&
      `(event_type <> ALL(${parameters.add([...NOTICES])}::text[])
        OR webhook_id IN (SELECT id FROM webhooks WHERE tenant_id = ${tenant} AND url_by_portal))`,
    range,
  ];
  const fits = conditions.filter(Boolean).join(' AND ');

  const few = event_id
    ? deliveriesOfEvent(tenant, `${parameters.add(event_id)}::text`)
    : email && deliveriesOfEmails(`ARRAY[${email}]`);
  if (few) {
    const own = [`tenant_id = ${tenant}`, webhook && `webhook_id = ${webhook}`, type && `event_type = ${type}`, fits];
    return `SELECT ${COLUMNS} FROM ${few} AS found WHERE ${own.filter(Boolean).join(' AND ')} AND status = ANY(${statuses})`;
  }

  const scanEach = (lists: string, ...sources: string[]) => {
    const scans = sources.map(
      (rows) => `(SELECT ${COLUMNS} FROM ${rows} AND ${fits} ${limit ? newestSeconds(limit) : ''})`,
    );
    return `SELECT found.* FROM ${lists}, LATERAL (${scans.join(' UNION ALL ')}) AS found`;
  };
  const lists = `unnest(${statuses}) AS wanted`;
  const [rows, oldRows] = deliveriesWith(tenant, 'wanted', { webhook_id: webhook, event_type: type });
  if (!webhook || !type) return scanEach(lists, rows, oldRows);

  const [ofType] = deliveriesWith(tenant, 'wanted', { event_type: type });
  const isCommon = `EXISTS (SELECT FROM ${ofType} AND ${range} OFFSET ${RARE_TYPE_ROWS})`;
  return scanEach(
    `${lists}, LATERAL (SELECT ${isCommon} AS is_common OFFSET 0) AS choice`,
    `${rows} AND is_common`,
    `${ofType} AND webhook_id IS NOT DISTINCT FROM ${webhook} AND NOT is_common`,
    oldRows,
  );
}
