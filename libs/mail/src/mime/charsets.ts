import sniffEncoding from 'html-encoding-sniffer';
import iconv from 'iconv-lite';
import libmime from 'libmime';
import { decode, normalizeCharset } from 'libmime/lib/charset.js';
import { isUtf8 } from 'node:buffer';
import { storable } from '../strings';

// Mail with these labels is written in their superset, GB18030, and the WHATWG Encoding Standard decodes it so.
const NARROW_CHINESE = /^(?:gb2312|gb_2312-80|(?:x-)?gbk|cp936)$/i;
const ASCII = /^(?:(?:us-?)?ascii|ansi_x3\.4-1968)$/i;
// libmime reads these without iconv-lite.
const JAPANESE = /^(?:jis|iso-?2022-?jp)/i;
/** A label in an encoded word or in an RFC 2231 parameter. */
const LABELS = /(?<==\?)[\w.:-]{1,40}(?=(?:\*[\w-]{0,40})?\?[bq]\?)|(?<=\*="?)[\w.:-]{1,40}(?=')/gi;
// Exchange writes its notices in UTF-7, which libmime does not decode.
const UTF_7 = /^(?:unicode-1-1-)?utf-?7$/i;
const UTF_7_WORD = /=\?(?:unicode-1-1-)?utf-?7\?([bq])\?([^?]*)\?=/gi;

// The library that reads `meta` passes over these labels.
const RARE_META = /<meta\s[^>]*charset=["']?(iso-2022-jp|iso-8859-8-i|x-mac-cyrillic)/i;
const META_BYTES = 1024;

/** Programs leave the label at ASCII whatever they write, or give one such as `unknown-8bit` that names no charset. */
function saysNothing(label: string): boolean {
  if (ASCII.test(label)) return true;
  const name = normalizeCharset(label);
  return !NARROW_CHINESE.test(label) && !JAPANESE.test(name) && !iconv.encodingExists(name);
}

function relabel(label: string, guess: () => string): string {
  if (NARROW_CHINESE.test(label)) return 'gb18030';
  return saysNothing(label) ? guess() : label;
}

/**
 * For bytes whose label says nothing. Most are UTF-8, which may be damaged in places unless it is labelled as ASCII. Any
 * others get the meaning of that label in the WHATWG Encoding Standard, which is windows-1252.
 */
function guessCharset(bytes: Buffer, label: string | false): string {
  return isUtf8(bytes) || isDamagedUtf8(bytes.toString(), label || '') ? 'utf-8' : 'windows-1252';
}

const isDamagedUtf8 = (readAsUtf8: string, label: string) => !ASCII.test(label) && /[\u0080-\ufffc]/.test(readAsUtf8);

/** Decodes a header's value with its labels corrected. A character may span several words, so the value is judged whole. */
export function decodeRelabelled(value: string, read: (relabelled: string) => string): string {
  const readAs = (guess: string) => read(value.replace(LABELS, (label) => relabel(label, () => guess)));
  const text = readAs('utf-8');
  const labels = text.includes('\ufffd') ? (value.match(LABELS) ?? []).filter(saysNothing) : [];
  const label = labels.find((it) => ASCII.test(it)) ?? labels[0];
  return label === undefined || isDamagedUtf8(text, label) ? text : readAs('windows-1252');
}

export function decodeText(bytes: Buffer, charset: string | false): string {
  const label = relabel(charset || 'us-ascii', () => guessCharset(bytes, charset));
  const text = UTF_7.test(label) ? iconv.decode(bytes, 'utf-7') : decode(bytes, label);
  // Programs on Windows start UTF-8 with a byte order mark.
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

/** HTML that its part gives no charset for may name one in a `meta` element. */
export function decodeHtml(bytes: Buffer, charset: string | false): string {
  if (charset && !saysNothing(charset)) return decodeText(bytes, charset);
  const defaultEncoding = RARE_META.exec(bytes.toString('latin1', 0, META_BYTES))?.[1] ?? guessCharset(bytes, charset);
  return decodeText(bytes, sniffEncoding(bytes, { defaultEncoding }));
}

export function decodeWords(value: string): string {
  if (!value.includes('=?')) return storable(value);
  return storable(decodeRelabelled(value.replace(UTF_7_WORD, inUtf8), (words) => libmime.decodeWords(words)));
}

function inUtf8(_word: string, encoding: string, encoded: string): string {
  const text = decodeText(Buffer.from(libmime.decodeWords(`=?utf-8?${encoding}?${encoded}?=`)), 'utf-7');
  return `=?utf-8?b?${Buffer.from(text).toString('base64')}?=`;
}
