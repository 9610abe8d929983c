import { headerOf, messageOf } from '@postern/domain';
import libmime from 'libmime';
import { isFile } from '../mime/attachments';
import { parseFields, valueOf } from '../mime/fields';
import { MAX_PARTS, type Part, splitMessage, TOO_MANY_PARTS, typeIn } from '../mime/parts';
import { storable } from '../strings';
import { signedContent } from './smime';
import { isTnef, type Unpacked, unpackTnef } from './tnef';
import { uudecode } from './uuencode';

/** A signed message may hold a `winmail.dat`. Each level is another copy of the content in memory. */
const MAX_DEPTH = 2;
const SMIME = /^application\/(?:x-)?pkcs7-mime$/;

/** Finds the parts inside `winmail.dat`, opaque S/MIME and uuencoded text. A wrapper that is a file stays one. */
export class Unwrapper {
  /** The first thing that could not be unpacked. */
  error?: string;
  private room: number;

  constructor(private readonly outer: Part[]) {
    this.room = MAX_PARTS - outer.length;
  }

  async unwrap(parts = this.outer, depth = 0): Promise<Part[]> {
    if (depth === MAX_DEPTH) return parts;
    const all: Part[] = [];
    for (const part of parts) {
      if (part.type === 'text/plain' && !isFile(part)) all.push(...(await this.withoutEncodedFiles(part, depth)));
      else if (isTnef(part.content)) all.push(...(await this.unwrap(this.inTnef(part, parts), depth + 1)), part);
      else if (isSmime(part)) all.push(...(await this.unwrap(await this.inSmime(part), depth + 1)), part);
      else all.push(part);
    }
    return all;
  }

  private inTnef(wrapper: Part, siblings: Part[]): Part[] {
    // Outlook repeats the text outside the wrapper. The body of an attached message is not this message's.
    const isBodyWanted = (type?: string) =>
      !wrapper.isUnpacked && !siblings.some((part) => part.type === type && !isFile(part) && hasWords(part));
    const parts: Part[] = [];
    try {
      for (const item of unpackTnef(wrapper.content)) {
        if (item.name === undefined && !isBodyWanted(item.type)) continue;
        if (!this.takeRoom()) break;
        parts.push(partOf(item));
      }
    } catch (error) {
      this.error ??= `Its winmail.dat could not be unpacked in full: ${messageOf(error).slice(0, 100)}`;
    }
    return parts;
  }

  private async inSmime({ content }: Part): Promise<Part[]> {
    try {
      const signed = signedContent(content);
      // A signed document, such as invoice.xml.p7m, is no message.
      if (!signed || !valueOf(parseFields(headerOf(signed.subarray(0, 16 * 1024))), 'content-type')) return [];
      const { parts, error } = await splitMessage(signed);
      this.error ??= error;
      return parts.filter(() => this.takeRoom());
    } catch {
      this.error ??= 'Its S/MIME part is damaged';
      return [];
    }
  }

  /** Scripts still send files with `uuencode report.pdf report.pdf | mail`, and Exchange can send `winmail.dat` so. */
  private async withoutEncodedFiles(part: Part, depth: number): Promise<Part[]> {
    const files = uudecode(part.content, this.room + 1).filter(() => this.takeRoom());
    if (files.length === 0) return [part];
    const between = [...files, undefined].map((file, at) => part.content.subarray(files[at - 1]?.end, file?.start));
    return [{ ...part, content: Buffer.concat(between) }, ...(await this.unwrap(files.map(partOf), depth + 1))];
  }

  private takeRoom(): boolean {
    if (this.room <= 0) this.error ??= TOO_MANY_PARTS;
    return this.room-- > 0;
  }
}

const isSmime = ({ type, node }: Part) => SMIME.test(type) || node.filename === 'smime.p7m';

const hasWords = ({ content }: Part) => /\S/.test(content.toString('latin1', 0, 1000));

function partOf({ content, type = '', name, contentId }: Unpacked): Part {
  // The part needs memory of its own, which can then move to another thread.
  const own = Buffer.allocUnsafeSlow(content.length);
  content.copy(own);
  const disposition = name === undefined || contentId ? 'inline' : 'attachment';
  return {
    node: { charset: 'utf-8', filename: name ?? false, disposition },
    type: typeIn(type.toLowerCase()) ?? libmime.detectMimeType(name ?? ''),
    fields: contentId ? [['content-id', storable(contentId)]] : [],
    content: own,
    isUnpacked: true,
  };
}
