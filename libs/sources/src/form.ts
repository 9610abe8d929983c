import { Busboy } from '@fastify/busboy';
import { Refusal } from '@postern/domain';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import type { ProviderRequest } from './provider';

/** Mailgun sends a field for each of a message's headers. */
const MAX_FIELDS = 2000;
const MAX_NAME_BYTES = 200;
/** It holds a list of 1,000 recipients. */
const MAX_TEXT_BYTES = 512 * 1024;
/** Other requests get a turn after each this many bytes. */
const SLICE = 256 * 1024;
const [AMPERSAND, EQUALS, PERCENT, PLUS, SPACE] = [0x26, 0x3d, 0x25, 0x2b, 0x20];
const HEX_VALUES = Int8Array.from({ length: 256 }, (_, code) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(code).toLowerCase()),
);

/**
 * A value is decoded only when it is asked for, so a form's signature can be checked before the work on its message.
 * Of two fields with one name, the first counts.
 */
export class Form {
  constructor(
    /** Each value in pieces, which are views of the body. */
    private readonly fields: Map<string, Buffer[]>,
    private readonly decode = (piece: Buffer) => piece,
  ) {}

  text(name: string): string | undefined {
    const pieces = this.fields.get(name);
    if (pieces && pieces.reduce((sum, { length }) => sum + length, 0) > MAX_TEXT_BYTES)
      throw new Refusal('too_large', `${name}: is over the limit of 512 KiB.`);
    return pieces && Buffer.concat(pieces.map(this.decode)).toString();
  }

  /** For a message, which need not be UTF-8. */
  async bytes(name: string): Promise<Buffer | undefined> {
    const pieces = this.fields.get(name);
    if (!pieces) return undefined;
    const decoded = [];
    for await (const piece of inTurns(pieces)) decoded.push(this.decode(piece));
    return Buffer.concat(decoded);
  }
}

export const isForm = (contentType: string): boolean =>
  /^(multipart\/form-data|application\/x-www-form-urlencoded)/i.test(contentType);

export async function readForm(request: ProviderRequest): Promise<Form> {
  const [type, body] = [request.header('content-type'), await request.body()];
  if (!/^multipart/i.test(type)) return readUrlEncoded(body);
  return readMultipart(type, body).catch(() => {
    throw new Refusal('malformed', 'The body is not a whole multipart form.');
  });
}

async function readMultipart(type: string, body: Buffer): Promise<Form> {
  const fields = new Map<string, Buffer[]>();
  const parser = new Busboy({
    headers: { 'content-type': type },
    isPartAFile: () => true,
    limits: { parts: MAX_FIELDS },
  });
  const fail = (error: Error) => parser.destroy(error);
  parser.on('partsLimit', () => fail(new Error('Too many parts')));
  parser.on('file', (name, stream) => {
    const pieces: Buffer[] = [];
    if (!fields.has(name)) fields.set(name, pieces);
    stream.on('data', (piece: Buffer) => pieces.push(piece)).on('error', fail);
  });
  await pipeline(Readable.from(inTurns(slicesOf(body))), parser);
  return new Form(fields);
}

/** URLSearchParams would replace the bytes that are not UTF-8. */
function readUrlEncoded(body: Buffer): Form {
  const fields = new Map<string, Buffer[]>();
  for (let start = 0, count = 0; start < body.length && count < MAX_FIELDS; count++) {
    const end = body.indexOf(AMPERSAND, start);
    const field = body.subarray(start, end < 0 ? undefined : end);
    const middle = field.subarray(0, MAX_NAME_BYTES).indexOf(EQUALS);
    const name = percentDecode(field.subarray(0, Math.max(middle, 0))).toString();
    if (!fields.has(name)) fields.set(name, slicesOf(field.subarray(middle + 1)));
    start += field.length + 1;
  }
  return new Form(fields, percentDecode);
}

/** No slice ends inside an escape such as `%0A`. */
function slicesOf(bytes: Buffer): Buffer[] {
  const slices = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = start + SLICE;
    end -= bytes[end - 1] === PERCENT ? 1 : bytes[end - 2] === PERCENT ? 2 : 0;
    slices.push(bytes.subarray(start, end));
  }
  return slices;
}

async function* inTurns(pieces: Buffer[]): AsyncGenerator<Buffer> {
  for (const [index, piece] of pieces.entries()) {
    if (index > 0) await setImmediate();
    yield piece;
  }
}

function percentDecode(text: Buffer): Buffer {
  const bytes = Buffer.alloc(text.length);
  const digitAt = (at: number) => HEX_VALUES[text[at] ?? 0] ?? -1;
  let length = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text[at] ?? 0;
    const escaped = code === PERCENT ? (digitAt(at + 1) << 4) | digitAt(at + 2) : -1;
    if (escaped >= 0) at += 2;
    bytes[length++] = escaped >= 0 ? escaped : code === PLUS ? SPACE : code;
  }
  return bytes.subarray(0, length);
}
