import { cut } from '../strings';
import { attributionEndingAt } from './attribution';
import { endOfHeadings, headingAt, startOfHistory } from './history';
import { hasAnswersInside } from './inline-answers';
import { isQuoted, isRule, previousFilled, simplified } from './lines';
import { startOfSignature } from './signature';
import { type Author, Writer } from './writer';

/** Text that goes on for longer is a log or a dump, and not worth a second copy. */
const LONGEST_REPLY = 1024 * 1024;
/** How far above a quotation the heading of its message may start. */
const HEADING_LINES = 12;
const SHORT_LINES = 2;
const QUOTED_SENTENCE = /^[>\s]+\p{Lu}.*[.?!]$/u;

/**
 * The text without the earlier mail and the signature at its end. Losing the writer's words is worse than keeping too
 * much, so whatever could be theirs stays, and so do the quotations that they answer.
 */
export function stripReply(text: string, author?: Author): string {
  const writer = new Writer(author);
  const raw = cut(text, LONGEST_REPLY).split('\n');
  const lines = raw.map(simplified);
  const history = startOfHistory(lines, raw);
  if (history === undefined && text.length > LONGEST_REPLY) return '';

  const above = (end: number) => raw.slice(0, end).join('\n').trim();
  const endAbove = (end: number) => endOfReply(lines, raw, end, writer);
  const reply = withoutAttributions(lines, raw.slice(0, endAbove(history ?? lines.length)));
  if (reply && history !== undefined && hasAnswersInside(reply, latestOf(lines, raw, history), writer))
    return above(endAbove(lines.length));
  const quoted = lines.filter((line) => isQuoted(line)).map((line) => line.slice(1).trim());
  const latestQuoted = quoted.filter((line) => !isQuoted(line));
  if (quoted.length > 0 && !/^>/m.test(reply) && hasAnswersInside(reply, latestQuoted, writer))
    return above(lines.length);
  if (reply) return reply;
  // With nothing above it, an earlier message is either forwarded or has the answer inside.
  const kept = raw.slice(0, endAbove(lines.length));
  const start = history === undefined ? 0 : endOfHeadings(lines, history);
  return withoutAttributions(lines.slice(start), kept.slice(start)) || above(lines.length);
}

/** The lines of the first message in unmarked history. Answers in the older ones were written for an earlier reply. */
function latestOf(lines: string[], raw: string[], history: number): string[] {
  const start = endOfHeadings(lines, history);
  const rest = lines.slice(start);
  return rest.slice(0, startOfHistory(rest, raw.slice(start)));
}

/**
 * Quotations that the writer answers stay, but not the lines by which the mail program introduced them. A single one at the
 * top is the earlier message with the whole answer below it, and goes too.
 */
function withoutAttributions(lines: string[], kept: string[]): string {
  const dropped = new Set<number>();
  const end = lines.slice(0, kept.length).findLastIndex((line) => isQuoted(line)) + 1;
  for (let index = 0; index < end; index++) {
    if (!isQuoted(lines[index]) || isQuoted(lines[index - 1])) continue;
    const attribution = attributionEndingAt(lines, previousFilled(lines, index));
    const isAtTop = attribution && previousFilled(lines, attribution.start) < 0;
    if (isAtTop && lines.slice(index, end).every((line) => !line || isQuoted(line)))
      return kept.slice(end).join('\n').trim();
    if (attribution?.isCertain) for (let at = attribution.start; at < index; at++) dropped.add(at);
  }
  return kept
    .filter((_, index) => !dropped.has(index))
    .join('\n')
    .trim();
}

/** Goes up from `end`, past all that the writer did not write. */
function endOfReply(lines: string[], raw: string[], end: number, writer: Writer): number {
  for (let last = previousFilled(lines, end); last >= 0;) {
    const start = isRule(lines[last])
      ? last
      : (startOfQuotation(lines, last) ?? startOfSignature(lines, raw, last, writer) ?? startOfHeading(lines, last));
    if (start === undefined) return last + 1;
    last = previousFilled(lines, start);
  }
  return 0;
}

/** Where the quotation that ends at `last` starts, with its attribution. */
function startOfQuotation(lines: string[], last: number): number | undefined {
  const hasBars = lines[last]?.startsWith('|');
  const isMarked = (line = '') => (hasBars ? line.startsWith('|') : isQuoted(line));
  if (!isMarked(lines[last])) return undefined;
  let start = last;
  while (isMarked(lines[previousFilled(lines, start)])) start = previousFilled(lines, start);

  const before = previousFilled(lines, start);
  // A wrapped attribution may have the bracket that closes its address at the start of a line.
  const attribution = attributionEndingAt(lines, before) ?? attributionEndingAt(lines, start);
  if (attribution) return attribution.start;
  // Bars may draw a table, and a colon means that the writer pasted what follows.
  // A short one may also finish the writer's sentence, as in "The limit is" and "> 5 kg".
  const mayFinish = last - start < SHORT_LINES && !QUOTED_SENTENCE.test(lines.slice(start, last + 1).join(' '));
  const introduction = mayFinish ? /[:：,\p{L}]$/u : /[:：]$/;
  const isIntroduced = introduction.test(lines[before] ?? '') && startOfHeading(lines, before) === undefined;
  return hasBars || isIntroduced ? undefined : start;
}

function startOfHeading(lines: string[], last: number): number | undefined {
  for (let index = Math.max(0, last - HEADING_LINES); index <= last; index++) {
    const heading = headingAt(lines, index);
    if (heading?.end === last + 1) return heading.start;
  }
  return undefined;
}
