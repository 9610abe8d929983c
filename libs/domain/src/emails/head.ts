import { parseAddresses } from './address-list';
import { messageIn } from './saved-message';

const RECIPIENT_FIELDS = 'to|cc|bcc';

export interface Head {
  /** It has a Message-ID and a Date, so the same bytes sent again are a repeat. */
  identified: boolean;
  /** The addresses in To, Cc and Bcc, each once. */
  readonly recipients: string[];
  /** The length of those fields, which decides how long reading `recipients` takes. */
  readonly recipientChars: number;
  /** The number of Received fields. */
  hops: number;
}

/** The header of a message, up to its last whole line: `start` may be cut anywhere. */
export function headerOf(start: Buffer): Buffer {
  const blankLine = /(?:^|\n)(?=\r?\n)/.exec(start.toString('latin1'));
  return start.subarray(0, blankLine ? blankLine.index + blankLine[0].length : start.lastIndexOf('\n') + 1);
}

/** What ingest needs of a message, from its first bytes. */
export function readHead(start: Buffer): Head {
  const header = new TextDecoder().decode(headerOf(messageIn(start))).replace(/\r?\n(?=[ \t])/g, '');
  const values = (names: string) =>
    Array.from(header.matchAll(new RegExp(`(?<=^|\\n)(?:${names})[ \\t]*:([^\\n]*)`, 'gi')), ([, value = '']) =>
      value.replaceAll('\0', '').trim(),
    );
  return {
    identified: values('message-id').some(Boolean) && values('date').some(Boolean),
    hops: values('received').length,
    get recipientChars() {
      return values(RECIPIENT_FIELDS).join().length;
    },
    // This is parsed only when asked for, because it is costly and most mail comes with an envelope.
    get recipients() {
      const mailboxes = values(RECIPIENT_FIELDS).flatMap(parseAddresses);
      return [...new Set(mailboxes.flatMap(({ address }) => (address.includes('@') ? address : [])))];
    },
  };
}
