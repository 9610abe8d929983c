export type SearchTerm =
  | { kind: 'event' | 'delivery' | 'message_id' | 'text'; value: string }
  /** It looks like an email's or a webhook's id, and may still be a word of 14 letters. */
  | { kind: 'id'; value: string }
  /** An event's or a delivery's id without its prefix. */
  | { kind: 'digits'; value: string };

const unquoted = (pasted: string) => pasted.trim().replace(/^["'`“](.*)["'`”],?$/, '$1');

/** Any text may be the idempotency key of a published event, which keeps its case. */
export const asIdempotencyKey = (pasted: string): string =>
  unquoted(pasted.replace(/^\s*"?idempotency[-_]key"?:/i, ''));

/** Works out what was pasted. It often comes with more around it: a header's name, quotes, a display name. */
export function parseSearchTerm(pasted: string): SearchTerm {
  const text = unquoted(pasted);
  const lower = text.toLowerCase();
  const find = (pattern: RegExp, within = text) => pattern.exec(within)?.[1];

  const delivery = find(/\b(dlv_[0-9a-f]{32})\b/, lower);
  if (delivery) return { kind: 'delivery', value: delivery };
  const event = find(/\b(evt_[0-9a-f]{32})\b/, lower);
  if (event) return { kind: 'event', value: event };
  if (/^[0-9a-f]{32}$/.test(lower)) return { kind: 'digits', value: lower };
  // Mail's idempotency key starts with the email's id.
  const id = find(/^(?:x-mlnd-inbound-email-id:\s*)?([a-z0-9]{14})(?:_[a-z0-9]{14})?$/, lower);
  if (id) return { kind: 'id', value: id };
  const messageId = find(/^message-id:\s*(\S+)$/i);
  if (messageId) return { kind: 'message_id', value: messageId };
  return { kind: 'text', value: find(/(?:<|^mailto:)([^\s<>@]+@[^\s<>@]+)>?$/i) ?? text };
}
