import {
  type EventInput,
  joinJson,
  MAX_BATCH_BYTES,
  MAX_EVENT_BYTES,
  MAX_RECIPIENTS,
  messageOf,
  type ProviderName,
  Refusal,
  SECOND,
} from '@postern/domain';
import { recipientReport } from '@postern/mail';
import type { Item, Meaning } from './provider';
import { PROVIDERS } from './providers';
import { addressOf, isObject, objectOf, textOf } from './values';

/** Several times the most that a provider sends. An item is copied for each recipient, so the body's size is no bound. */
const MAX_EVENTS = 20_000;
/** Even with every character escaped, this much fits in an event. */
const KEPT_CHARACTERS = 100_000;
const LATEST_TIME = Date.UTC(10_000, 0);

interface Source {
  id: string;
  provider: ProviderName;
}

export interface SourceEvent {
  input: EventInput;
  /** The text of `data`. */
  data: string;
}

/** Makes events of a request's items. One that cannot be read becomes `<provider>.unreadable`, and is named in `problems`. */
export function eventsOf(source: Source, items: Item[]): { events: SourceEvent[]; problems: string[] } {
  const events: SourceEvent[] = [];
  const problems: string[] = [];
  let size = 0;
  for (const [index, item] of items.entries()) {
    let made;
    try {
      made = readItem(source, item);
    } catch (error) {
      problems.push(`Item ${index + 1} is kept as ${source.provider}.unreadable: ${messageOf(error)}.`);
      made = [unreadable(source, item, messageOf(error))];
    }
    for (const event of made) size += event.data.length;
    if (events.push(...made) > MAX_EVENTS || size > MAX_BATCH_BYTES)
      throw new Refusal('too_large', 'The request makes more than 20,000 events or 16 MiB of them.');
  }
  return { events, problems };
}

function readItem({ id, provider }: Source, item: Item): SourceEvent[] {
  if (!isObject(item.value)) throw new Error('it is not a JSON object');
  const meaning = PROVIDERS[provider].map(item.value);
  const ownType = textOf(meaning.ownType);
  if (!ownType) throw new Error('it has no event type');
  const event_type = meaning.type ?? `${provider}.${ownType.slice(0, 100).replace(/[^\w.:/-]/g, '_')}`;
  const recipients = meaning.recipients.length > 0 ? meaning.recipients : [{ address: undefined }];
  if (recipients.length > MAX_RECIPIENTS) throw new Error('it has over 1,000 recipients');
  if (recipients.length * item.text.length > MAX_BATCH_BYTES) throw new Error('it is too large');

  const addresses = meaning.isAboutAny ? [...new Set(recipients.flatMap((it) => addressOf(it.address) ?? []))] : [];
  const possible_recipients = addresses.length > 1 ? addresses : undefined;

  return (possible_recipients ? [{ ...recipients[0], address: undefined }] : recipients).map((about) => {
    const recipient = addressOf(about.address);
    if (meaning.type && !recipient && !possible_recipients) throw new Error('it names no recipient');
    const metadata = metadataOf(provider, meaning, about);
    const fields = { message_id: textOf(meaning.messageId), recipient, possible_recipients, metadata };
    const data = joinJson(fields, { provider_event: item.text.trim() });
    if (data.length > MAX_EVENT_BYTES / 3 && Buffer.byteLength(data) > MAX_EVENT_BYTES)
      throw new Error('it is over 1 MiB');
    // No key that a publisher can send holds a line break, so these collide with none.
    const idempotency_key = `${id}\n${item.id ?? item.text}\n${ownType}\n${recipient ?? ''}`;
    return { input: { event_type, data: fields, occurred_at: timeOf(meaning.time), idempotency_key }, data };
  });
}

/** Postern's own fields come last, so that no custom field can pass for one of them. */
function metadataOf(
  provider: ProviderName,
  { type, bounceType, custom }: Meaning,
  about: Meaning['recipients'][number],
) {
  const isReport = type === 'delivered' || type === 'deferred' || type === 'bounced';
  const report = isReport ? recipientReport(type, '', textOf(about.diagnostic), textOf(about.status)) : undefined;
  const bounce_type = report?.bounce_type && (bounceType ?? report.bounce_type);
  const own = { provider, status: report?.status, diagnostic: report?.diagnostic, bounce_type };
  // A spread that is followed by more fields is much slower, and this runs for every event.
  return Object.assign({}, objectOf(custom), own);
}

function timeOf(time: unknown): Date | undefined {
  const seconds = Number(textOf(time));
  const ms = Number.isNaN(seconds) ? Date.parse(textOf(time) ?? '') : seconds * SECOND;
  return ms > 0 && ms < LATEST_TIME ? new Date(ms) : undefined;
}

function unreadable({ id, provider }: Source, { text }: Item, problem: string): SourceEvent {
  const fields = { metadata: { provider, problem }, provider_text: text.slice(0, KEPT_CHARACTERS) };
  const input = { event_type: `${provider}.unreadable`, data: fields, idempotency_key: `${id}\n${text}` };
  return { input, data: JSON.stringify(fields) };
}
