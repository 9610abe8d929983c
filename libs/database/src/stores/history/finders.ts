import { OLD_DELIVERIES, OLD_EVENTS } from '../upgrade/old-tables';

// SQL that finds deliveries and events by an index, whether or not the upgrade has moved them. The arguments are SQL too.
// Each result is a subquery. Its OFFSET keeps the planner from choosing another index for the conditions around it.

export const DELIVERY_VIEWS = ['new_deliveries', OLD_DELIVERIES.view];
export const EVENT_VIEWS = ['new_events', OLD_EVENTS.view];

function either(tenant: string | undefined, [view, oldView]: string[], condition: string, oldCondition: string) {
  const found = `(SELECT * FROM ${view} WHERE ${condition} UNION ALL SELECT * FROM ${oldView} WHERE ${oldCondition} OFFSET 0)`;
  return tenant ? `(SELECT * FROM ${found} AS found WHERE tenant_id = ${tenant})` : found;
}

export const deliveryWithId = (tenant: string, id: string): string =>
  either(tenant, DELIVERY_VIEWS, `key = key_of(${id}) AND id = ${id}`, OLD_DELIVERIES.withId(tenant, id));

/** A delivery's id starts like its event's. So the primary key finds it, and no other index is kept up. */
export function deliveriesOfEvent(tenant: string, eventId: string): string {
  const bound = (digit: string) => `key_of(rpad(left(${eventId}, 16), 36, '${digit}'))`;
  const condition = `key BETWEEN ${bound('0')} AND ${bound('f')} AND event_id = ${eventId}`;
  return either(tenant, DELIVERY_VIEWS, condition, OLD_DELIVERIES.ofEvent(tenant, eventId));
}

export const deliveriesOfEmails = (emailIds: string): string =>
  either(undefined, DELIVERY_VIEWS, `email_id = ANY(${emailIds})`, `email_id = ANY(${emailIds})`);

const replaysOf = (keys: string, eventIds: string) =>
  either(
    undefined,
    DELIVERY_VIEWS,
    `is_apart AND origin = ${keys} AND replay_of IS NOT NULL`,
    `replay_of = ${eventIds}`,
  );

export const replaysOfEvent = (eventId: string): string => replaysOf(`key_of(${eventId})`, eventId);

/** The replays of the events in a table's column `origin`. It scans each period once, which is quicker than once for each row. */
export const replaysOfAll = (table: string): string =>
  replaysOf(
    `ANY(ARRAY(SELECT origin FROM ${table} ORDER BY 1))`,
    `ANY(ARRAY(SELECT 'evt_' || encode(uuid_send(origin), 'hex') FROM ${table}))`,
  );

/** An event that was routed again during the upgrade is in both views for a while. */
export function eventWithId(tenant: string, id: string): string {
  const found = either(tenant, EVENT_VIEWS, `key = key_of(${id}) AND id = ${id}`, OLD_EVENTS.withId(tenant, id));
  return `(SELECT * FROM ${found} AS found LIMIT 1)`;
}

/** Every row of the views, for a query that reads whole ranges. */
export const allOf = (views: string[]): string =>
  `(${views.map((view) => `SELECT * FROM ${view}`).join(' UNION ALL ')})`;

/** The two indexes that are more exact than the tenant's hold a hash, which the view gives in these columns. */
const LISTS = { webhook_id: 'webhook_list', event_type: 'type_list' };

/**
 * A tenant's deliveries that have one status, and perhaps one webhook or type. It gives a view and a condition for the new rows,
 * and for the old. An index has each in the order of `second`.
 */
export function deliveriesWith(
  tenant: string,
  status: string,
  { webhook_id, event_type }: Partial<Record<keyof typeof LISTS, string>>,
): [string, string] {
  const given = Object.entries({ tenant_id: tenant, status, webhook_id, event_type }).filter(([, value]) => value);
  const each = (operator: string) => given.map(([name, value]) => `${name} ${operator} ${value}`).join(' AND ');
  const [list, value] = webhook_id ? [LISTS.webhook_id, webhook_id] : [LISTS.event_type, event_type];
  // Two lists may have one hash, so the columns are compared too, in a way that leads the planner to no other index.
  const byHash = `
    ${list} = hashtextextended(${status}, hashtextextended(${value}, hashtextextended(${tenant}, 0)))
    ${webhook_id && event_type ? `AND hashtext(event_type) = hashtext(${event_type})` : ''} AND ${each('IS NOT DISTINCT FROM')}`;
  return [`new_deliveries WHERE ${value ? byHash : each('=')}`, `${OLD_DELIVERIES.view} WHERE ${each('=')}`];
}
