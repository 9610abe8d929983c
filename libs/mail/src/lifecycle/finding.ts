import type { Report } from '@postern/domain';
import { cut, oneLine, present, storable } from '../strings';
import { ANY_ADDRESS } from './mail';

const DIAGNOSTIC_LENGTH = 500;
/** An RFC 3463 code, but not three numbers out of an IP address or a version. */
const STATUS = /(?<![\w.])[245]\.\d{1,3}\.\d{1,3}(?!\w|\.\d)/;
const SMTP_FAILURE = /(?<![\w.=/-])[45][0-7]\d(?=[ :,-])/;

/** Codes that blame the message, the sender or the moment, and not the address: full, too large, expired, policy. */
const SOFT_STATUS = /^(?:4|5\.(?:2\.[23]|3\.[14]|4\.7|1\.[78])$|5\.[67])/;
const SOFT_WORDS =
  /\b(?:full|quota|too (?:large|big|long)|timed? ?out|expired|to connect|spam|policy|blocked|b(?:lack|lock)list|reverse dns|rdns|ptr)/i;

/** What is known of one recipient. A mail system's status is often vague where its words are exact. */
export function finding(type: Report['type'], recipient: string, words = '', declared = ''): Report {
  const diagnostic = cut(oneLine(storable(words.slice(0, 4 * DIAGNOSTIC_LENGTH))), DIAGNOSTIC_LENGTH);
  const quoted = STATUS.exec(diagnostic)?.[0];
  const status = STATUS.exec(declared)?.[0] ?? quoted;
  const exact = status?.endsWith('.0.0') ? (quoted ?? status) : status;
  const bounce_type = type === 'bounced' ? bounceType(exact, diagnostic) : undefined;
  return present({ type, recipient, status, diagnostic, bounce_type });
}

/** `hard` means that the address should not be tried again. */
function bounceType(status: string | undefined, diagnostic: string): Report['bounce_type'] {
  if (status && SOFT_STATUS.test(status)) return 'soft';
  if (status?.startsWith('5.1.')) return 'hard';
  const temporary = !status && SMTP_FAILURE.exec(diagnostic)?.[0].startsWith('4');
  return temporary || SOFT_WORDS.test(diagnostic.replace(/\S*(?:@|:\/\/)\S*/g, '')) ? 'soft' : 'hard';
}

/** What a notice says of each recipient, between its first mention and that of another. */
export function explanations(notice: string, recipients: string[]): Map<string, string> {
  const listed = new Set(recipients);
  const passages = new Map<string, string>();
  const mentions = Array.from(notice.matchAll(ANY_ADDRESS)).filter(([address]) => listed.has(address));
  const turns = mentions.filter(([address], index) => address !== mentions[index - 1]?.[0]);
  turns.forEach(({ 0: address, index }, turn) => {
    const passage = notice.slice(index + address.length, turns[turn + 1]?.index);
    if (!passages.has(address)) passages.set(address, passage.replace(/^(?:<mailto:[^>]*)?[\s>":.\]]*/, ''));
  });
  const shared = recipients.length === 1 ? [notice] : [];
  return new Map(recipients.map((address) => [address, reasonIn([passages.get(address) ?? '', ...shared])]));
}

/** The remote server's answer, or else the first paragraph that is more than a heading. */
function reasonIn(texts: string[]): string {
  const passages = texts.map((text) => text.slice(0, 8 * DIAGNOSTIC_LENGTH));
  const answers = passages.map((passage) => passage.slice(SMTP_FAILURE.exec(passage)?.index ?? passage.length));
  const paragraphs = [...answers, ...passages].flatMap((text) => text.replace(/[-=*]{3,}/g, '').split(/\n[ \t]*\n/));
  return paragraphs.find((text) => /\S \S/.test(text) && !text.trimEnd().endsWith(':'))?.replace(/<$/, '') ?? '';
}
