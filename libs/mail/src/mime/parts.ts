import { finished } from 'node:stream/promises';
import { headerOf, messageIn, messageOf } from '@postern/domain';
import { type MimeNode, Splitter, type SplitterChunk } from '@zone-eu/mailsplit';
import type { Field } from '../types';
import { UUENCODING, uudecode } from '../wrappers/uuencode';
import { decodeHtml, decodeText } from './charsets';
import { fieldsOf, parseFields, strayLine, valueOf } from './fields';
import { Outline } from './outline';

export const MAX_PARTS = 1000;
export const TOO_MANY_PARTS = 'It has over 1,000 parts';
const MAX_LEVELS = 100;
export const MAX_HEADER_BYTES = 1024 * 1024;
/** Decoders and regular expressions work on this much at a time, so that their garbage stays small. */
const SLICE = 64 * 1024;
/** A larger part is decoded in slices, so that its text is not held beside its bytes. */
const WHOLE_BASE64_BYTES = 16 * 1024 * 1024;
const DASH = 0x2d;
/** Input that has none of these fields is no message, even if some of its lines have a colon. */
const MESSAGE_FIELD =
  /^(?:from|sender|to|b?cc|subject|date|message-id|received|return-path|mime-version|content-type)$/;

type Node = Extract<SplitterChunk, { type: 'node' }> | MimeNode;

/** A leaf of the MIME tree. A forwarded message is one leaf. */
export interface Part {
  node: Pick<Node, 'charset' | 'disposition' | 'filename'> & Partial<Pick<Node, 'flowed' | 'delSp'>>;
  type: string;
  fields: Field[];
  /** With the transfer encoding undone, and nothing else. */
  content: Buffer;
  /** It came out of a wrapper that is not MIME, so its name is in `node` and not in `fields`. */
  isUnpacked?: boolean;
}

export interface Structure {
  fields: Field[];
  parts: Part[];
  error?: string;
}

export async function splitMessage(raw: Buffer): Promise<Structure> {
  const message = messageIn(raw);
  const { bodies, errors } = await split(message);
  const [root] = bodies.keys();
  const found = root ? fieldsOf(root.headers) : parseFields(headerOf(message.subarray(0, MAX_HEADER_BYTES)));
  const fields = found.some(([name]) => MESSAGE_FIELD.test(name)) ? found : [];
  const stray = root?.contentType === 'text/plain' && !root.encoding && !root.filename && strayLine(root.headers);
  if (root && (stray || !fields.length)) {
    // Scripts forget the blank line after the header, or the header itself.
    const content = message.subarray(fields.length ? message.indexOf(`\n${stray || ''}`, 0, 'latin1') + 1 : 0);
    const error = fields.length ? 'No blank line ends its header' : 'It has no header';
    return { fields, parts: [{ node: root, type: 'text/plain', fields, content }], error };
  }

  const parents = new Set(Array.from(bodies.keys(), (node) => node.parentNode));
  const parts: Part[] = [];
  for (const [node, chunks] of bodies) {
    if (levelOf(node) > MAX_LEVELS) errors.push(`It has over ${MAX_LEVELS} levels`);
    else if (!parents.has(node)) {
      const content = await decode(node, chunks);
      if (node.multipart && isBlank(content)) continue;
      if (node.multipart) errors.push('A multipart body lacks its boundary, and was read as text');
      const own = node.root ? fields : fieldsOf(node.headers);
      parts.push({ node, type: typeOf(node, own), fields: own, content });
    }
  }
  return { fields, parts, error: errors[0] };
}

/** A part as text, with LF line ends and no NUL. */
export function textOf({ node, type, content }: Part): string {
  const text = (type === 'text/html' ? decodeHtml : decodeText)(content, node.charset);
  let clean = '';
  for (let start = 0, end; start < text.length; start = end) {
    end = start + SLICE + (text[start + SLICE - 1] === '\r' ? 1 : 0);
    const slice = text.slice(start, end);
    // `replace` would keep a node on the heap for every match.
    clean += slice.split(/\r(?=\n)|\0/).join('');
  }
  return clean.toWellFormed();
}

/** Each node with its body, as views of the message. */
async function split(message: Buffer): Promise<{ bodies: Map<Node, Buffer[]>; errors: string[] }> {
  const bodies = new Map<Node, Buffer[]>();
  const splitter = new Splitter({ ignoreEmbedded: true, maxChildNodes: MAX_PARTS + 1, maxHeadSize: MAX_HEADER_BYTES });
  const outline = new Outline(message);
  let previous: Buffer[] | undefined;
  splitter.on('data', (chunk) => {
    if (chunk.type === 'node') bodies.set(chunk, []);
    else if (chunk.type === 'body') (previous = bodies.get(chunk.node))?.push(outline.restore(chunk.value));
    else {
      // After an empty body, the splitter leaves the boundary's own line end in that body.
      const [only, other] = (chunk.value[0] === DASH && previous) || [];
      if (only && !other && /^\r?\n$/.test(only.toString('latin1', 0, 3))) previous?.pop();
      previous = undefined;
      // What a multipart holds outside its parts matters only if it turns out to have none.
      if (chunk.node.multipart && !chunk.node.childPartNumbers)
        bodies.get(chunk.node)?.push(outline.restore(chunk.value));
    }
  });
  try {
    await finished(splitter.end(outline.bytes));
    return { bodies, errors: [] };
  } catch (error) {
    const cause = messageOf(error);
    if (cause.includes('child nodes')) return { bodies, errors: [TOO_MANY_PARTS] };
    return { bodies, errors: [cause.includes('header size') ? 'A header is over 1 MiB or 16,000 lines' : cause] };
  }
}

/** Decodes into memory of the part's own, which can then move to another thread without a copy. */
async function decode(node: Node, chunks: Buffer[]): Promise<Buffer> {
  const encoded = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  const content = Buffer.allocUnsafeSlow(node.encoding === 'base64' ? Math.ceil(encoded * 0.75) : encoded);
  const plain = node.encoding === 'base64' && encoded <= WHOLE_BASE64_BYTES ? plainBase64(chunks) : undefined;
  if (plain !== undefined) {
    const written = content.write(plain, 'base64');
    return content.fill(0, written).subarray(0, written);
  }
  let length = 0;
  const decoder = node.getDecoder().on('data', (bytes: Buffer) => (length += bytes.copy(content, length)));
  for (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += SLICE) {
      if (!decoder.write(chunk.subarray(start, start + SLICE))) await new Promise((go) => decoder.once('drain', go));
    }
  }
  await finished(decoder.end());
  const decoded = content.fill(0, length).subarray(0, length);
  return (UUENCODING.test(node.encoding || '') ? uudecode(decoded, 1)[0]?.content : undefined) ?? decoded;
}

/**
 * The text, if Node decodes it as MIME does, which it does several times as fast as the library. Node stops at the first
 * padding, and takes `-` and `_` for digits.
 */
function plainBase64(chunks: Buffer[]): string | undefined {
  const text = chunks.map((chunk) => chunk.toString('latin1')).join('');
  const padding = text.indexOf('=');
  const goesOn = padding >= 0 && /[^=\s]/.test(text.slice(padding));
  return goesOn || text.includes('-') || text.includes('_') ? undefined : text;
}

function typeOf(node: Node, fields: Field[]): string {
  const inDigest = node.parentNode && node.parentNode.multipart === 'digest';
  if (inDigest && valueOf(fields, 'content-type') === undefined) return 'message/rfc822';
  // RFC 2045 reads a type that makes no sense as text, but a file's bytes must not be taken for that.
  const type = typeIn(node.contentType || '');
  if (!type) return node.filename ? 'application/octet-stream' : 'text/plain';
  return node.multipart ? 'text/plain' : type;
}

export function typeIn(declared: string): string | undefined {
  return /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+/.exec(declared)?.[0];
}

function levelOf(node: Node): number {
  return node.parentNode ? levelOf(node.parentNode) + 1 : 0;
}

/** Nothing but white space, or a closing boundary. */
function isBlank(content: Buffer): boolean {
  return content.length < 200 && /^(--.*--)?$/.test(content.toString('latin1').trim());
}
