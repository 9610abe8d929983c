import { MAX_RECIPIENTS, type Report } from '@postern/domain';
import { valuesOf } from '../mime/fields';
import type { Field } from '../reading';
import { soleRecipient } from './complaint';
import { readDeliveryStatus } from './delivery-status';
import { finding, SMTP_FAILURE } from './finding';
import { ADDRESS, addressesIn, type Mail } from './mail';
import { DELAYED, FAILED, FINAL } from './wording';

/** How notices name a recipient, surest first: `@` stands for the address. The first rule that finds one decides. */
const RECIPIENT_RULES = [
  // qmail, Yahoo, OpenSMTPD, old Postfix
  String.raw`^[ \t]{0,8}["<]?@[">]?:`,
  // Exim, Gmail, Exchange, Domino, Sendmail: a list with one on each line
  String.raw`^[ \t]{0,16}(?:[*-]{1,3} |>>> )?["<]?@`,
  // DragonFly, IMail, Zoho and gateways: inside a sentence
  String.raw`(?:deliver\w*|message|mail) to:?\s{1,16}<?@`,
  String.raw`(?:recipients?|user|mailbox|address|failed|errors?)(?:\(e?s\))? ?:\s{0,16}[<[]?@`,
  // A transcript of the SMTP session
  String.raw`RCPT TO: ?<?@`,
  String.raw`\b[45]\d\d[ -](?:[\d.]{5,9} )?<?@`,
  // Any address that is not given as the sender's or as an id
  String.raw`(?<!(?:from|sender|id|to|cc|contact):?[ \t]{0,8}<?)@`,
].map(
  (rule) =>
    new RegExp(
      rule.replace('@', () => `(${ADDRESS})`),
      'gimu',
    ),
);

/** The recipients of a bounce that is written for people. Nothing if it tells of no failure. */
export function readPlainBounce(mail: Mail, notice: string, original: Field[]): Report[] | undefined {
  const declared = addressesIn(valuesOf(mail.fields, 'x-failed-recipients').join(' '));
  const embedded = readDeliveryStatus(notice);
  if (embedded.length) return embedded;

  const words = `${mail.headers.subject ?? ''}\n${notice.slice(0, 4000)}`.replace(/\s+/g, ' ');
  const delayed = DELAYED.test(words) && !FINAL.test(words);
  if (!declared.length && !delayed && !FAILED.test(words)) return undefined;

  const found = declared.length ? declared : namedIn(notice, mail);
  const recipients = [...new Set(found.length ? found : soleRecipient(original))].slice(0, MAX_RECIPIENTS);
  const starts = recipients.map((recipient) => notice.indexOf(recipient));
  return recipients.map((recipient, index) => {
    const start = starts[index] ?? -1;
    const end = Math.min(...starts.filter((other) => other > start), notice.length);
    const own = start < 0 ? '' : notice.slice(start + recipient.length, end);
    return finding(delayed ? 'deferred' : 'bounced', recipient, explanation(own, notice));
  });
}

function namedIn(notice: string, { headers }: Mail): string[] {
  // The notice also names who wrote it and whom it is for.
  const parties = new Set([headers.from, ...headers.to].map((mailbox) => mailbox?.address.toLowerCase()));
  for (const rule of RECIPIENT_RULES) {
    const named = Array.from(notice.matchAll(rule), ([, address = '']) => address);
    const others = named.filter((address) => !parties.has(address.toLowerCase()));
    if (others.length) return others;
  }
  return [];
}

/** The remote server's answer, from the recipient's own passage if it is there, or else that passage's first words. */
function explanation(passage: string, notice: string): string {
  const answer = (text: string) => {
    const start = text.slice(0, 4000).search(SMTP_FAILURE);
    return start < 0 ? undefined : text.slice(start, start + 2000);
  };
  const own = passage.slice(0, 4000).replace(/^(?:<mailto:[^>]*)?[\s>":.\]]*/, '');
  const text = answer(own) ?? (own.trim() ? own : (answer(notice) ?? ''));
  return text.split(/\n[ \t]*\n/, 1)[0]?.replace(/<$/, '') ?? '';
}
