import { joinJson } from '@postern/domain';
import { setImmediate } from 'node:timers/promises';

/** Copying this much into new memory takes a few milliseconds. */
const BYTES_PER_TURN = 4 * 1024 * 1024;
const [OPEN_OBJECT, CLOSE_OBJECT] = [0x7b, 0x7d];

/**
 * An email as JSON, with the members of `textJson` added to its `body`. The text may be many times as large as a message
 * of 50 MB, so it is never parsed, and it is copied over several turns of the event loop.
 */
export async function emailJson({ body, ...fields }: { body: object }, textJson: Buffer): Promise<Buffer> {
  if (textJson[0] !== OPEN_OBJECT || textJson.at(-1) !== CLOSE_OBJECT)
    throw new Error("The email's stored text is not a JSON object");
  const members = textJson.subarray(1, -1);
  const whole = joinJson(fields, { body: JSON.stringify(body) });
  if (members.length === 0) return Buffer.from(whole);

  const [start, end] = [Buffer.from(`${whole.slice(0, -2)},`), Buffer.from('}}')];
  const json = Buffer.allocUnsafe(start.length + members.length + end.length);
  let filled = start.copy(json);
  for (let at = 0; at < members.length; at += BYTES_PER_TURN) {
    if (at > 0) await setImmediate();
    filled += members.copy(json, filled, at, at + BYTES_PER_TURN);
  }
  end.copy(json, filled);
  return json;
}
