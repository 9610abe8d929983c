import { isQuoted, previousFilled } from './lines';
import { DEVICE_SIGNATURE, POSTSCRIPT } from './wording';

const MAX_LINES = 15;
const CONTACT = /@|https?:|www\.|\d[\d ()./-]{7}\d/;
const LINKS = /<?https?:\S+|[[\]()]/g;

/** Where the signature starts whose last line is at `last`. `raw` has the lines as they were written. */
export function startOfSignature(lines: string[], raw: string[], last: number): number | undefined {
  if (isDeviceSignature(lines[last])) return last;
  for (let start = last; start >= Math.max(0, last - MAX_LINES); start--) {
    const line = lines[start] ?? '';
    if (isQuoted(line) || POSTSCRIPT.test(line)) return undefined;
    if (line !== '--') continue;
    const block = lines.slice(start + 1, last + 1).filter(Boolean);
    // The standard delimiter ends in a space. People also type two dashes between their own paragraphs.
    const isStandard = /^--\s$/.test(raw[start] ?? '') && !block.some((text) => /[?؟]$/.test(text));
    return isStandard || readsAsSignature(block, isQuoted(lines[previousFilled(lines, start)])) ? start : undefined;
  }
  return undefined;
}

function isDeviceSignature(line = ''): boolean {
  return DEVICE_SIGNATURE.test(line.replace(LINKS, '').replace(/ +/g, ' ').trim());
}

function readsAsSignature(block: string[], followsQuotation: boolean): boolean {
  const words = block.filter((line) => !isDeviceSignature(line)).map((line) => line.replace(LINKS, ''));
  const isSentence = (line: string) => /[?؟]|\s\S+ [^\p{Lu}\s]\S*[.!]$|(?: \p{Ll}+,?){5}/u.test(` ${line}`);
  if (words.some(isSentence) || block.some(hasContactInSentence) || /^[^:]{1,20}: /.test(block[0] ?? '')) return false;
  const isName = (line: string) => /^(?:\p{Lu}\S* ?){1,3}$/u.test(line.slice(0, 60)) && !/\p{Ll}{4}[.!]$/u.test(line);
  return (followsQuotation && words.length !== 1) || block.some((line) => CONTACT.test(line)) || words.every(isName);
}

/** A signature gives an address or a number with a label at most. */
function hasContactInSentence(line: string): boolean {
  return CONTACT.test(line) && (line.match(/(?<!\S)[\p{Ll}\p{Lo}]+(?!\S)/gu)?.length ?? 0) >= 3;
}
