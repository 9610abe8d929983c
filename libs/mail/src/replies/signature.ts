import { isQuoted } from './lines';
import { CLOSING, DEVICE_SIGNATURE, POSTSCRIPT, TITLE_FILLER } from './wording';
import type { Writer } from './writer';

const MAX_LINES = 15;
const CONTACTS = /(?<!\S)\S*(?:@|https?:|www\.)\S*|\+?\d[\d ()./-]{7}\d/g;
const LINKS = /<?https?:\S+|[[\]()]/g;

/** Where the signature starts whose last line is at `last`. `raw` has the lines as they were written. */
export function startOfSignature(lines: string[], raw: string[], last: number, writer: Writer): number | undefined {
  if (isDeviceSignature(lines[last])) return last;
  for (let start = last; start >= Math.max(0, last - MAX_LINES); start--) {
    const line = lines[start] ?? '';
    if (isQuoted(line) || POSTSCRIPT.test(line)) return undefined;
    if (line !== '--') continue;
    const block = lines.slice(start + 1, last + 1).filter(Boolean);
    // The standard delimiter ends in a space. People also type two dashes between their own paragraphs.
    const isStandard = /^--\s$/.test(raw[start] ?? '') && !block.some((text) => /[?؟]$/.test(text));
    return isStandard || isSignatureOf(writer, block) ? start : undefined;
  }
  return undefined;
}

function isDeviceSignature(line = ''): boolean {
  return DEVICE_SIGNATURE.test(line.replace(LINKS, '').replace(/ +/g, ' ').trim());
}

/** It has a closing at most, then the writer's name, and then only titles and ways to reach them. */
function isSignatureOf(writer: Writer, block: string[]): boolean {
  const [name, ...details] = block.filter((line) => !isDeviceSignature(line) && !CLOSING.test(line));
  if (name === undefined) return true;
  const isSignedOff = CLOSING.test(block[0] ?? '');
  const words = name.replace(CONTACTS, ' ');
  const isNamed = writer.isName(words) || (isDetail(name) && writer.startsName(words, { isSignedOff }));
  // Below a bare name, a line that ends in a colon may introduce more of the message.
  const isLabel = (line: string) => words !== name && /[:：]$/.test(line);
  return isNamed && details.every((line) => isDetail(line) || isLabel(line));
}

/** A title or an address has no mark of a sentence, and no ordinary word in lower case. */
function isDetail(line: string): boolean {
  const words = line.replace(CONTACTS, ' ').trim();
  if (/[?؟!。]|\p{Ll}{4}\.$/u.test(words)) return false;
  const ordinary = words.match(/(?<![\p{L}\p{M}\d'’.-])[\p{Ll}\p{Lo}][\p{L}\p{M}]*(?![\p{L}\p{M}:：])/gu) ?? [];
  return ordinary.every((word) => TITLE_FILLER.test(word));
}
