import { attributionEndingAt, CLOCK, DATE } from './attribution';
import { isQuoted, isRule, nextFilled, previousFilled } from './lines';
import { FORWARD_INTRODUCTION, LABELS, MESSAGE_TITLE, WROTE } from './wording';

/** The lines that a mail program puts above an earlier message. `end` is the first line after them. */
export interface Heading {
  start: number;
  end: number;
}

/** A copied header has a few fields, some of them wrapped. */
const MAX_HEADER_LINES = 16;
const ANY_LABEL = /^[\p{L}\p{M} -]{1,20}[:：]/u;

/** The heading of an earlier message that starts or ends at this line. */
export function headingAt(lines: string[], index: number): Heading | undefined {
  const line = lines[index] ?? '';
  if (isTitle(line)) return { start: index, end: index + 1 };
  const end = endOfCopiedHeader(lines, index);
  if (end) return { start: isFramed(lines[index - 1]) ? index - 1 : index, end };
  const attribution = attributionEndingAt(lines, index);
  return attribution?.isCertain ? { start: attribution.start, end: index + 1 } : undefined;
}

/** A few words between dashes, in any language. */
const isFramed = (line = '') => /^[-_]{3,}[^-_].*[-_]{3}$/.test(line);

function isTitle(line: string): boolean {
  if (FORWARD_INTRODUCTION.test(line)) return true;
  if (!isFramed(line)) return false;
  const title = line.replace(/^[-_ ]+|(?<![-_ ])[-_ ]+$/g, '');
  // Zoho puts its attribution between dashes.
  return MESSAGE_TITLE.test(title) || (WROTE.test(title) && CLOCK.test(title) && title.includes('@'));
}

/** Forms and bookings have such labels too, so a sender and a date are not enough. */
function endOfCopiedHeader(lines: string[], start: number): number | undefined {
  const kindOf = (line: string) => Object.entries(LABELS).find(([, label]) => label.test(line))?.[0];
  if (!ANY_LABEL.test(lines[start] ?? '') || !kindOf(lines[start] ?? '')) return undefined;

  const found = new Map<string, string>();
  let end = start;
  for (let index = start; index < start + MAX_HEADER_LINES; index++) {
    const line = lines[index] ?? '';
    const kind = kindOf(line);
    if (isQuoted(line) || (kind && found.has(kind))) {
      // The first line was the writer's own, and the header starts later.
      if (found.size < 3) return undefined;
      break;
    }
    // Text that was made from HTML may have a blank line after each field.
    if (line === '' && !kindOf(lines[index + 1] ?? '')) break;
    if (kind) found.set(kind, line);
    if (kind) end = index + 1;
    // Only a list of recipients is long enough to be wrapped.
    else if (line && !ANY_LABEL.test(line) && !/[@<>;]/.test(line + (lines[index - 1] ?? ''))) break;
  }

  const date = found.get('date') ?? '';
  if (!found.has('from') || !DATE.test(date)) return undefined;
  const above = lines[previousFilled(lines, start)];
  const hasAddress = [...found.values()].some((line) => line.includes('@'));
  const isSetOff = isRule(above) || isFramed(above);
  const isForm = !found.has('subject') && ANY_LABEL.test(lines[end] ?? '');
  const isHeader =
    found.size === 4
      ? hasAddress || isSetOff || (CLOCK.test(date) && kindOf(lines[start] ?? '') === 'from')
      : found.size === 3 && !isForm && hasAddress && CLOCK.test(date) && (found.has('to') || isFramed(above));
  return isHeader ? end : undefined;
}

/**
 * Where an earlier message starts that has no quotation marks, and so runs to the end. `raw` has the lines as they were
 * written. A marked quotation has an end, and the writer may go on below it.
 */
export function startOfHistory(lines: string[], raw: string[]): number | undefined {
  let first: number | undefined;
  for (let index = 0; index < lines.length; index++) {
    const heading = lines[index] ? headingAt(lines, index) : undefined;
    if (!heading) continue;
    const next = nextFilled(lines, heading.end);
    // Exchange indents only the first line of a quotation, and is known by the links that it adds to addresses.
    const isIndented = /^(?: {2}|\t)/.test(raw[next] ?? '') && /^(?!.*mailto:).*:$/.test(lines[heading.end - 1] ?? '');
    const isContinued = headingFrom(lines, next) !== undefined;
    if (isCitation(lines, heading, next)) continue;
    first ??= heading.start;
    if (!isQuoted(lines[next]) && !isIndented && !isContinued) return first;
    if (!isContinued) first = undefined;
    index = heading.end - 1;
  }
  return undefined;
}

/** The writer cites or pastes what follows, and may go on below it. */
function isCitation(lines: string[], { start, end }: Heading, next: number): boolean {
  if (endOfCopiedHeader(lines, start)) {
    const above = previousFilled(lines, start);
    return /[:：]$/.test(lines[above] ?? '') && !headingAt(lines, above);
  }
  const text = lines.slice(start, end).join(' ');
  if (!/[:：]$/.test(text) || isTitle(text)) return false;
  // Without a date, a mail program writes only the name before the address.
  const hasOwnWords = !DATE.test(text) && /^[^<]* \p{Ll}{4}[^<]*</u.test(text.replace(WROTE, ''));
  return hasOwnWords || /^["“„«「]/.test(lines[next] ?? '');
}

/** The first line after the headings that start at `start`, such as a title and then a copied header. */
export function endOfHeadings(lines: string[], start: number): number {
  let end = start;
  for (let heading; (heading = headingFrom(lines, nextFilled(lines, end)));) end = heading.end;
  return end;
}

/** An attribution is found by its last line, and a copied header by the line below its title. */
function headingFrom(lines: string[], start: number): Heading | undefined {
  return [0, 1, 2].map((offset) => headingAt(lines, start + offset)).find((heading) => heading?.start === start);
}
