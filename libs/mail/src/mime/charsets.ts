import libmime from 'libmime';
import { decode } from 'libmime/lib/charset.js';
import { storable } from '../strings';

// Mail with these labels is written in their superset, GB18030, and the WHATWG Encoding Standard decodes it so.
const NARROW_CHINESE = /(?<=^|=\?|\*="?)(?:gb2312|gb_2312-80|(?:x-)?gbk|cp936)(?=$|[?*'])/gi;

/** Corrects a charset label, alone or inside encoded words and RFC 2231 parameters. */
export function relabel(text: string): string {
  return text.replace(NARROW_CHINESE, 'gb18030');
}

export function decodeText(bytes: Buffer, charset: string | false): string {
  return decode(bytes, relabel(charset || 'utf-8'));
}

export function decodeWords(value: string): string {
  return storable(value.includes('=?') ? libmime.decodeWords(value.replace(/=\?[^?]+\?/g, relabel)) : value);
}
