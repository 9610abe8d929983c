/**
 * Checks the syntax of JSON in bytes, and builds no values. Each function takes the place where its part starts, and gives
 * the place after it, or throws. The bytes must be valid UTF-8.
 */

const [QUOTE, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x22, 0x5b, 0x5d, 0x7b, 0x7d];
const [TAB, LINE_FEED, RETURN, SPACE, COMMA, COLON, BACKSLASH] = [0x09, 0x0a, 0x0d, 0x20, 0x2c, 0x3a, 0x5c];
const [PLUS, MINUS, POINT, ZERO, NINE, UPPER_E, LOWER_E, LOWER_U] = [0x2b, 0x2d, 0x2e, 0x30, 0x39, 0x45, 0x65, 0x75];
const WORDS = ['true', 'false', 'null'].map((word) => Buffer.from(word));
const ESCAPES = new Set(Buffer.from('"\\/bfnrt'));
const HEX_DIGITS = new Set(Buffer.from('0123456789abcdefABCDEF'));

/** More than an event of 1 MiB can hold. Parsing a batch of nothing but brackets would stop the process for seconds. */
export const MAX_DEPTH = 600_000;

function fail(at: number): never {
  throw new SyntaxError(`Unexpected input at byte ${at}`);
}

/** Past the end it gives 0, which is valid nowhere. */
const byteAt = (json: Buffer, at: number) => json[at] ?? 0;

/** Calls `found` with the start and end of each object that lies inside `depth` arrays or objects. Only those are checked. */
export function findObjects(json: Buffer, depth: number, found: (start: number, end: number) => void): void {
  for (let at = 0, level = 0; at < json.length;) {
    const code = byteAt(json, at);
    if (code === QUOTE) at = skipString(json, at);
    else if (code === OPEN_OBJECT && level === depth) found(at, (at = skipValue(json, at)));
    else {
      if (code === OPEN_ARRAY || code === OPEN_OBJECT) level++;
      else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) level--;
      at++;
    }
  }
}

function skipValue(json: Buffer, start: number): number {
  /** The brackets that must still come, the innermost last. */
  const closers: number[] = [];
  for (let at = start; ;) {
    const first = byteAt(json, (at = skipSpace(json, at)));
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      const closer = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
      if (closers.push(closer) > MAX_DEPTH) fail(at);
      at = skipSpace(json, at + 1);
      if (json[at] !== closer) {
        if (first === OPEN_OBJECT) at = skipName(json, at);
        continue;
      }
    } else if (first === QUOTE) at = skipString(json, at);
    else at = first > NINE ? skipWord(json, at) : skipNumber(json, at);

    while (closers.length > 0 && json[(at = skipSpace(json, at))] !== COMMA) if (json[at++] !== closers.pop()) fail(at);
    if (closers.length === 0) return at;
    at = closers[closers.length - 1] === CLOSE_OBJECT ? skipName(json, skipSpace(json, at + 1)) : at + 1;
  }
}

function skipString(json: Buffer, start: number): number {
  for (let at = start + 1; ;) {
    const code = byteAt(json, at++);
    if (code === QUOTE) return at;
    if (code === BACKSLASH) at = skipEscape(json, at);
    else if (code < SPACE) fail(at);
  }
}

function skipEscape(json: Buffer, start: number): number {
  if (ESCAPES.has(byteAt(json, start))) return start + 1;
  if (json[start] !== LOWER_U) fail(start);
  for (let at = start + 1; at < start + 5; at++) if (!HEX_DIGITS.has(byteAt(json, at))) fail(at);
  return start + 5;
}

/** A member's name and its colon. */
function skipName(json: Buffer, start: number): number {
  if (json[start] !== QUOTE) fail(start);
  const at = skipSpace(json, skipString(json, start));
  return json[at] === COLON ? at + 1 : fail(at);
}

function skipWord(json: Buffer, start: number): number {
  const word = WORDS.find((letters) => letters[0] === json[start]) ?? fail(start);
  for (let index = 1; index < word.length; index++) if (json[start + index] !== word[index]) fail(start);
  return start + word.length;
}

function skipNumber(json: Buffer, start: number): number {
  let at = json[start] === MINUS ? start + 1 : start;
  at = json[at] === ZERO ? at + 1 : skipDigits(json, at);
  if (json[at] === POINT) at = skipDigits(json, at + 1);
  if (json[at] !== LOWER_E && json[at] !== UPPER_E) return at;
  return skipDigits(json, json[at + 1] === PLUS || json[at + 1] === MINUS ? at + 2 : at + 1);
}

function skipDigits(json: Buffer, start: number): number {
  let at = start;
  for (let code; (code = byteAt(json, at)) >= ZERO && code <= NINE;) at++;
  return at > start ? at : fail(at);
}

function skipSpace(json: Buffer, start: number): number {
  for (let at = start; ; at++) {
    const code = byteAt(json, at);
    if (code > SPACE || (code !== SPACE && code !== LINE_FEED && code !== RETURN && code !== TAB)) return at;
  }
}
