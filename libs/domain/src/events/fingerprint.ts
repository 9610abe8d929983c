import type { Event } from './event';

const [SPACE, QUOTE, COMMA, COLON, BACKSLASH] = [0x20, 0x22, 0x2c, 0x3a, 0x5c];
const [PLUS, MINUS, POINT, ZERO, NINE, UPPER_E, LOWER_E, LOWER_F] = [0x2b, 0x2d, 0x2e, 0x30, 0x39, 0x45, 0x65, 0x66];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

const [FIRST_FACTOR, SECOND_FACTOR] = [0x01000193, 0x5bd1e995];

/** Spreads each bit over the whole word, so that hashes can be added up. */
function scramble(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

/** A hash of two 32-bit words. */
class Hash {
  first = 0;
  second = 0;

  setToBytes(bytes: Buffer, start: number, end: number): void {
    this.first = 0x811c9dc5 | 0;
    this.second = 0x1b873593;
    for (let at = start; at < end; at++) this.add(bytes[at] as number);
  }

  add(value: number): void {
    this.first = Math.imul(this.first ^ value, FIRST_FACTOR);
    this.second = Math.imul(this.second + value, SECOND_FACTOR) ^ (this.second >>> 15);
  }

  setToText(text: string): void {
    const bytes = Buffer.from(text);
    this.setToBytes(bytes, 0, bytes.length);
  }

  /** The order of the calls counts. */
  append({ first, second }: Hash): void {
    this.first = scramble(Math.imul(this.first, FIRST_FACTOR) + first + 1);
    this.second = scramble(Math.imul(this.second, SECOND_FACTOR) + second + 1) ^ this.first;
  }
}

/** An array or an object that is being read. An object's members are added up, so their order does not count. */
class Container extends Hash {
  private readonly member?: Hash;
  private hasName = false;

  constructor(opening: number) {
    super();
    this.first = this.second = opening;
    if (opening === OPEN_OBJECT) this.member = new Hash();
  }

  take(part: Hash): void {
    const { member } = this;
    if (!member) return this.append(part);
    member.append(part);
    this.hasName = !this.hasName;
    if (this.hasName) return;
    this.first = (this.first + member.first) | 0;
    this.second = (this.second + member.second) | 0;
    member.first = member.second = 0;
  }
}

/** Hashes the string that starts here, and gives its end. */
function readString(json: Buffer, start: number, hash: Hash): number {
  let hasEscape = false;
  let end = start + 1;
  for (; end < json.length && json[end] !== QUOTE; end++) {
    if (json[end] !== BACKSLASH) continue;
    hasEscape = true;
    end++;
  }
  end++;
  if (hasEscape) hash.setToText(JSON.stringify(JSON.parse(json.toString('utf8', start, end))));
  else hash.setToBytes(json, start, end);
  return end;
}

/** Hashes the `true`, `false` or `null` that starts here, and gives its end. */
function readWord(json: Buffer, start: number, hash: Hash): number {
  const end = start + (json[start] === LOWER_F ? 5 : 4);
  hash.setToBytes(json, start, end);
  return end;
}

/** Hashes a number by its sign, its digits without the zeros around them, and its power of ten. Gives its end. */
function readNumber(json: Buffer, start: number, hash: Hash): number {
  let [first, last, point] = [-1, -1, -1];
  let end = json[start] === MINUS ? start + 1 : start;
  for (let code; (code = json[end] as number) === POINT || (code >= ZERO && code <= NINE); end++) {
    if (code === POINT) point = end;
    else if (code !== ZERO) last = end;
    if (first < 0) first = last;
  }
  if (point < 0) point = end;
  let power = point - last - (last < point ? 1 : 0);
  if (json[end] === UPPER_E || json[end] === LOWER_E) {
    const from = ++end;
    while ((json[end] as number) >= PLUS && (json[end] as number) <= NINE && json[end] !== COMMA) end++;
    power += Number(json.toString('latin1', from, end));
  }
  hash.setToBytes(json, start, start);
  if (first < 0) return end;
  for (let at = first; at <= last; at++) if (at !== point) hash.add(json[at] as number);
  hash.add(json[start] === MINUS ? MINUS : PLUS);
  hash.add(power);
  return end;
}

/**
 * A 53-bit number that tells an event from another with the same idempotency key. It is the same for the same type and the
 * same JSON value in `data`, whatever its spaces, escapes, order of members or spelling of numbers. It is stored, so it
 * must never change. Every keyed event needs one, so it is made in one pass over the bytes, with no parsing or sorting.
 */
export function fingerprintOf({ type, body }: Pick<Event, 'type' | 'body'>): number {
  const value = new Hash();
  const outer: Container[] = [];
  let current = new Container(OPEN_ARRAY);
  value.setToText(type);
  current.take(value);
  for (let at = 0; at < body.length;) {
    const code = body[at] as number;
    if (code <= SPACE || code === COMMA || code === COLON) at++;
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      outer.push(current);
      current = new Container(code);
      at++;
    } else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) {
      const closed = current;
      current = outer.pop() ?? closed;
      current.take(closed);
      at++;
    } else {
      if (code === QUOTE) at = readString(body, at, value);
      else at = code > NINE ? readWord(body, at, value) : readNumber(body, at, value);
      current.take(value);
    }
  }
  return (current.first >>> 11) * 2 ** 32 + (current.second >>> 0);
}
