/**
 * Cuts JSON text into its parts without rewriting them, which parsing would do to key order, big integers and `1.0`.
 * The text must be valid JSON.
 */

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** The elements of an array, or the `"name": value` members of an object. */
export function partsOf(json: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(json, at);
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (++depth === 1) start = at + 1;
    } else if (code === COMMA ? depth === 1 : (code === CLOSE_ARRAY || code === CLOSE_OBJECT) && --depth === 0) {
      const part = json.slice(start, at).trim();
      if (part) parts.push(part);
      start = at + 1;
    }
  }
  return parts;
}

/** How deeply arrays and objects nest. Any text will do. */
export function depthOf(json: string): number {
  let deepest = 0;
  for (let at = 0, depth = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(json, at);
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) deepest = Math.max(deepest, ++depth);
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
  }
  return deepest;
}

export interface Member {
  name: string;
  value: string;
  /** Name and value, as written. */
  text: string;
}

export function membersOf(json: string): Member[] {
  return partsOf(json).map((text) => {
    const nameEnd = closingQuote(text, 0) + 1;
    const name = JSON.parse(text.slice(0, nameEnd)) as string;
    return { name, value: text.slice(text.indexOf(':', nameEnd) + 1).trimStart(), text };
  });
}

/** The value of a member that is known to be there. Of two with one name the last counts, as in JSON.parse. */
export function memberOf(json: string, name: string): string {
  const member = membersOf(json).findLast((candidate) => candidate.name === name);
  if (!member) throw new Error(`No member named ${name}`);
  return member.value;
}

function closingQuote(json: string, opening: number): number {
  let at = opening + 1;
  for (let code; at < json.length && (code = json.charCodeAt(at)) !== QUOTE;) at += code === BACKSLASH ? 2 : 1;
  return at;
}
