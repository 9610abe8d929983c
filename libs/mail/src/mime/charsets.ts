import sniffEncoding from 'html-encoding-sniffer';
import iconv from 'iconv-lite';
import libmime from 'libmime';
import { decode } from 'libmime/lib/charset.js';
import { isUtf8 } from 'node:buffer';
import { storable } from '../strings';

// Mail with these labels is written in their superset, GB18030, and the WHATWG Encoding Standard decodes it so.
const NARROW_CHINESE = /(?<=^|=\?|\*="?)(?:gb2312|gb_2312-80|(?:x-)?gbk|cp936)(?=$|[?*'])/gi;

// Programs that leave the label at this default write UTF-8 today. Bytes that are not valid UTF-8 have the label's
// meaning in the WHATWG Encoding Standard, which is windows-1252.
const ASCII = /(?<=^|=\?|\*="?)(?:(?:us-?)?ascii|ansi_x3\.4-1968)(?=$|[?*'])/gi;
// Exchange writes its notices in UTF-7, which libmime does not decode.
const UTF_7 = /^(?:unicode-1-1-)?utf-?7$/i;
const UTF_7_WORD = /=\?(?:unicode-1-1-)?utf-?7\?([bq])\?([^?]*)\?=/gi;

// The library that reads `meta` passes over these labels.
const RARE_META = /<meta\s[^>]*charset=["']?(iso-2022-jp|iso-8859-8-i|x-mac-cyrillic)/i;
const META_BYTES = 1024;

/** Corrects a charset label, alone or inside encoded words and RFC 2231 parameters. */
function relabel(text: string, forAscii: string): string {
  return text.replace(NARROW_CHINESE, 'gb18030').replace(ASCII, forAscii);
}

const isAscii = (label: string) => label.search(ASCII) >= 0;

/** The charset of bytes that are labelled as ASCII, or not at all. UTF-8 with no label may be damaged in places. */
function defaultFor(bytes: Buffer, charset: string | false): string {
  if ((charset && !isAscii(charset)) || isUtf8(bytes)) return 'utf-8';
  return !charset && /[\u0080-\ufffc]/.test(bytes.toString()) ? 'utf-8' : 'windows-1252';
}

/** Decodes a header's value with its labels corrected. A character may span several words, so the value is judged whole. */
export function decodeRelabelled(value: string, read: (relabelled: string) => string): string {
  const inValue = (forAscii: string) => value.replace(/=\?[^?]+\?|\*="?[\w.-]+'/g, (it) => relabel(it, forAscii));
  const text = read(inValue('utf-8'));
  return text.includes('\ufffd') && isAscii(value) ? read(inValue('windows-1252')) : text;
}

export function decodeText(bytes: Buffer, charset: string | false): string {
  const label = relabel(charset || 'us-ascii', defaultFor(bytes, charset));
  const text = UTF_7.test(label) ? iconv.decode(bytes, 'utf-7') : decode(bytes, label);
  // Programs on Windows start UTF-8 with a byte order mark.
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

/** HTML that its part gives no charset for may name one in a `meta` element. */
export function decodeHtml(bytes: Buffer, charset: string | false): string {
  if (charset && !isAscii(charset)) return decodeText(bytes, charset);
  const defaultEncoding = RARE_META.exec(bytes.toString('latin1', 0, META_BYTES))?.[1] ?? defaultFor(bytes, charset);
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
