import { isUtf8 } from 'node:buffer';
import { Refusal } from '../errors';
import { notJson, parseJson, valueOfJson } from '../validation';
import { findObjects } from './json-syntax';
import { memberOf } from './raw-json';

/** Far more than a batch may have. The rest are left as they are, and the schema refuses them. */
const MAX_OBJECTS = 10_000;
const [RECIPIENT, ESCAPED_LETTER] = [Buffer.from('recipient'), Buffer.from('\\u00')];
const BYTE_ORDER_MARK = /^\uFEFF/;

/** How many arrays and objects lie around each `data`: in an event's `data` alone, in an event, and in a batch. */
export const DATA_DEPTH = { data: 0, event: 1, batch: 3 };

/**
 * Reads what is published. `data` is passed on exactly as it was written, so its syntax is checked and it is not parsed.
 * That is several times as fast, and leaves no garbage.
 */
export class PublishedJson {
  private readonly objects: Buffer[] = [];

  /** Parses all but the objects at that depth. Each is replaced by one that has only its `recipient`, and its place for `bytesOf`. */
  parse(json: Buffer, depth: number): unknown {
    let [rest, from] = ['', 0];
    try {
      if (!isUtf8(json)) throw new Error('it is not UTF-8');
      findObjects(json, depth, (start, end) => {
        if (this.objects.length === MAX_OBJECTS) return;
        const object = json.subarray(start, end);
        rest += `${json.toString('utf8', from, start)}{"index":${this.objects.length}${recipientOf(object)}}`;
        this.objects.push(object);
        from = end;
      });
      return valueOfJson((rest + json.toString('utf8', from)).replace(BYTE_ORDER_MARK, ''));
    } catch (error) {
      // The parser explains the fault, with its place in the whole text.
      parseJson(json);
      throw notJson(error);
    }
  }

  bytesOf(standIn: Record<string, unknown>): Buffer {
    const bytes = this.objects.length < MAX_OBJECTS ? this.objects[standIn.index as number] : undefined;
    if (!bytes) throw new Refusal('invalid', 'data: is given too many times. Send it once for each event.');
    return bytes;
  }
}

/** The one member of `data` that Postern reads, for the loop guard. It is given with a comma before it. */
function recipientOf(object: Buffer): string {
  if (!object.includes(RECIPIENT) && !object.includes(ESCAPED_LETTER)) return '';
  const written = memberOf(object.toString(), 'recipient');
  return written.startsWith('"') ? `,"recipient":${written}` : '';
}
