import { decompressRTF } from '@kenjiuno/decompressrtf';
import iconv from 'iconv-lite';
import { deEncapsulateSync } from 'rtf-stream-parser';
import { decodeText } from '../mime/charsets';
import { ByteReader } from './byte-reader';
import { type Property, readProperties } from './mapi-properties';

/** A file or a body that a wrapper held. A body has no name, and is in UTF-8. */
export interface Unpacked {
  content: Buffer;
  type?: string;
  name?: string;
  contentId?: string;
}

const SIGNATURE = Buffer.from('789f3e22', 'hex');
/** The ids of attributes, without their types (MS-OXTNEF, 2.1.3.2). */
const ATTRIBUTE = {
  codePage: 0x9007,
  body: 0x800c,
  messageProperties: 0x9003,
  startOfFile: 0x9002,
  fileName: 0x8010,
  fileContent: 0x800f,
  fileProperties: 0x9005,
};
const PROPERTY = {
  text: 0x1000,
  rtf: 0x1009,
  html: 0x1013,
  htmlCodePage: 0x3fde,
  displayName: 0x3001,
  content: 0x3701,
  method: 0x3705,
  longName: 0x3707,
  type: 0x370e,
  contentId: 0x3712,
};
/** With a higher method, the content is an object, which starts with the 16 bytes of its interface's id. */
const BY_VALUE = 1;
const ATTRIBUTE_FRAME_BYTES = 11;
const MAX_ATTRIBUTES = 20_000;
/** Compressed RTF can grow eightfold, and its libraries take many bytes of memory for each. */
const MAX_RTF_BYTES = 256 * 1024;
const CODE_PAGES: Partial<Record<number, string>> = {
  10000: 'macintosh',
  20127: 'us-ascii',
  20866: 'koi8-r',
  21866: 'koi8-u',
  50220: 'iso-2022-jp',
  50221: 'iso-2022-jp',
  50222: 'iso-2022-jp',
  51932: 'euc-jp',
  51949: 'euc-kr',
  54936: 'gb18030',
  65001: 'utf-8',
};

type Attributes = Map<number, Buffer>;

export const isTnef = (bytes: Buffer): boolean => SIGNATURE.equals(bytes.subarray(0, 4));

/** The files in a `winmail.dat`, and then its bodies. What was given before an error is whole. */
export function* unpackTnef(bytes: Buffer): Generator<Unpacked> {
  const reader = new ByteReader(bytes.subarray(SIGNATURE.length + 2));
  const message: Attributes = new Map();
  const charset = () => charsetOf(message.get(ATTRIBUTE.codePage));
  let file: Attributes | undefined;
  for (let count = 0; reader.remaining >= ATTRIBUTE_FRAME_BYTES; count++) {
    if (count > MAX_ATTRIBUTES) throw new Error('it has too many attributes');
    const [level, id] = [reader.number(1), reader.number(4) & 0xffff];
    if (id === ATTRIBUTE.startOfFile) {
      if (file) yield* fileOf(file, charset());
      file = new Map();
    }
    const value = reader.take(reader.number(4));
    (level === 1 ? message : file)?.set(id, value);
    // The checksum is skipped, since some writers get it wrong or leave out the last one.
    reader.take(Math.min(2, reader.remaining));
  }
  if (file) yield* fileOf(file, charset());
  yield* bodiesOf(message, charset());
}

function* fileOf(file: Attributes, charset: string): Generator<Unpacked> {
  const properties = propertiesIn(file.get(ATTRIBUTE.fileProperties));
  const text = (id: number) => textOf(properties.get(id), charset);
  const isObject = (properties.get(PROPERTY.method)?.value[0] ?? BY_VALUE) > BY_VALUE;
  const stored = properties.get(PROPERTY.content)?.value.subarray(isObject ? 16 : 0);
  const content = stored ?? file.get(ATTRIBUTE.fileContent);
  if (!content) return;
  const shortName = textOf(plain(file.get(ATTRIBUTE.fileName)), charset);
  const name = text(PROPERTY.longName) || shortName || text(PROPERTY.displayName);
  const type = isTnef(content) ? 'application/ms-tnef' : text(PROPERTY.type);
  yield { content, name, type, contentId: text(PROPERTY.contentId) };
}

function* bodiesOf(message: Attributes, charset: string): Generator<Unpacked> {
  const properties = propertiesIn(message.get(ATTRIBUTE.messageProperties));
  const text = textOf(properties.get(PROPERTY.text) ?? plain(message.get(ATTRIBUTE.body)), charset);
  const html = textOf(properties.get(PROPERTY.html), charsetOf(properties.get(PROPERTY.htmlCodePage)?.value, charset));
  if (text) yield { type: 'text/plain', content: Buffer.from(text) };
  if (html) yield { type: 'text/html', content: Buffer.from(html) };
  const rtf = properties.get(PROPERTY.rtf)?.value;
  if (rtf && !html) yield bodyInRtf(rtf);
}

/** Outlook keeps HTML or plain text inside RTF. A body that was written as RTF becomes a file. */
function bodyInRtf(compressed: Buffer): Unpacked {
  // The library reads as far as the first field says, even past the end.
  if (compressed.readUInt32LE() > compressed.length) throw new Error('its body ends too early');
  if (compressed.length > MAX_RTF_BYTES) throw new Error('its body is over 256 KB of compressed RTF');
  const rtf = Buffer.from(decompressRTF([...compressed]));
  if (!/\\from(?:html|text)/.test(rtf.toString('latin1', 0, 200)))
    return { name: 'body.rtf', type: 'application/rtf', content: rtf };
  const { mode, text } = deEncapsulateSync(rtf, { decode: iconv.decode, warn: () => undefined });
  return { type: mode === 'html' ? 'text/html' : 'text/plain', content: Buffer.from(text) };
}

const propertiesIn = (bytes?: Buffer) => (bytes ? readProperties(bytes) : new Map<number, Property>());

const plain = (value?: Buffer): Property | undefined => value && { isUnicode: false, value };

function textOf(property: Property | undefined, charset: string): string {
  if (!property) return '';
  const text = property.isUnicode ? property.value.toString('utf16le') : decodeText(property.value, charset);
  return text.split('\0', 1)[0] ?? '';
}

function charsetOf(codePage?: Buffer, otherwise = 'windows-1252'): string {
  const number = codePage?.readUInt16LE();
  return number ? (CODE_PAGES[number] ?? `cp${number}`) : otherwise;
}
