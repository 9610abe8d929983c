import type { Report } from '../emails/email';
import type { StoredEmail } from '../emails/stored-email';
import { derivedEventId } from '../ids';
import { correspondentOf, type Event, raiseEvent } from './event';

const REPORT_TYPES = new Set<string>(['delivered', 'deferred', 'bounced', 'spam'] satisfies Report['type'][]);
const EMAIL_ID_FIELD = '"metadata":{"email_id":"';

export const reportEventId = (emailId: string, { type, recipient }: { type: string; recipient: string }): string =>
  derivedEventId('report', emailId, type, recipient);

/** The email that an event was derived from, if any. A publisher may write the same fields, but cannot choose the event's id. */
export function reportEmailIdOf(eventId: string, type: string, body: Buffer): string | undefined {
  if (!REPORT_TYPES.has(type) || !body.includes(EMAIL_ID_FIELD)) return undefined;
  const { recipient, metadata } = JSON.parse(body.toString()) as {
    recipient?: unknown;
    metadata?: { email_id?: unknown } | null;
  };
  const emailId = metadata?.email_id;
  if (typeof emailId !== 'string' || typeof recipient !== 'string') return undefined;
  return reportEventId(emailId, { type, recipient }) === eventId ? emailId : undefined;
}

/** The event that a delivery report or a complaint stands for. Anyone can send one, so it says how the mail was authenticated. */
export function lifecycleEvent(email: StoredEmail, report: Report): Event {
  const { type, message_id, recipient, status, diagnostic, bounce_type, custom_fields } = report;
  const id = reportEventId(email.id, report);
  const { authentication, envelope } = email.email;
  const own = { email_id: email.id, status, diagnostic, bounce_type, authentication, tag: envelope.tag };
  const event = raiseEvent(
    { id, tenant_id: email.tenant_id, type, correspondent: correspondentOf(recipient) },
    email.received_at.getTime(),
    { message_id, recipient, metadata: { ...own, ...custom_fields } },
  );
  // The same message is taken again once its email has expired, and this event may have outlived that.
  return { ...event, is_restamped: true };
}
