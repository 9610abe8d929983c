import type { Report } from '@postern/domain';
import { cut, oneLine, present, storable } from '../strings';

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

/** What a notice says of a recipient, before it turns to `others`: the remote server's answer, or else the first words. */
export function explanation(notice: string, recipient: string, others: string[] = []): string {
  const at = notice.indexOf(recipient);
  const rest = at < 0 ? '' : notice.slice(at + recipient.length, at + 4000);
  const ends = others.map((other) => (other === recipient ? -1 : rest.indexOf(other))).filter((end) => end >= 0);
  const own = rest.slice(0, Math.min(rest.length, ...ends)).replace(/^(?:<mailto:[^>]*)?[\s>":.\]]*/, '');
  const passages = others.length > 1 ? [own] : [own, notice.slice(0, 4000)];
  const answers = passages.map((passage) => passage.slice(SMTP_FAILURE.exec(passage)?.index ?? passage.length));
  const paragraphs = [...answers, ...passages].flatMap((text) => text.replace(/[-=*]{3,}/g, '').split(/\n[ \t]*\n/));
  return paragraphs.find((text) => /\S \S/.test(text) && !text.trimEnd().endsWith(':'))?.replace(/<$/, '') ?? '';
}
