import { storable } from '../text';
import type { Email } from './email';

/** Stored text and search terms pass through this, so that a search does not depend on the database's locale. */
export const folded = (text: string): string =>
  storable(text).normalize('NFKC').toLowerCase().replaceAll('ς', 'σ').replace(/\s+/g, ' ').trim();

/** People paste a Message-ID or an address with its angle brackets as often as without. */
export const unbracketed = (text: string): string => text.replace(/^<(.+)>$/, '$1').trim();

/** The text that an email is found by. Each value has its own line, so no term matches across two. */
export function searchTextOf({ envelope, headers }: Email) {
  const lines = (values: (string | undefined)[]) => [...new Set(values.map((value) => folded(value ?? '')))].join('\n');
  const named = (boxes: Email['headers']['to']) =>
    boxes.map(({ address, name }) => (name ? `${name} <${address}>` : address));
  return {
    search_from: lines([envelope.from, ...named(headers.from ? [headers.from] : [])]),
    search_to: lines([...envelope.to, ...named([...headers.to, ...headers.cc])]),
    search_subject: lines([headers.subject]),
    search_message_id: unbracketed(lines([headers.message_id])),
  };
}
