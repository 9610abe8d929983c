/**
 * Cuts JSON text into its parts, and joins parts, without rewriting them, which parsing would do to key order, big
 * integers and `1.0`. The text must be valid JSON.
 */

const [SPACE, QUOTE, COMMA, BACKSLASH] = [0x20, 0x22, 0x2c, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

export interface Member {
  name: string;
  /** Name and value, as written. */
  text: string;
}

/** Goes through the text once. Each method reads the value that comes next. */
class Reader {
  private at = 0;

  constructor(private readonly json: string) {}

  text(): string {
    const { json } = this;
    this.skipSpace();
    const start = this.at;
    let at = start;
    for (let depth = 0; at < json.length; at++) {
      const code = json.charCodeAt(at);
      if (code === QUOTE) at = closingQuote(json, at);
      else if (code === OPEN_ARRAY || code === OPEN_OBJECT) depth++;
      else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT ? depth-- === 0 : code === COMMA && depth === 0) break;
    }
    this.at = at;
    return json.slice(start, at).trimEnd();
  }

  elements<T>(read: () => T): T[] {
    return this.parts(OPEN_ARRAY, read);
  }

  members(): Member[] {
    return this.parts(OPEN_OBJECT, () => {
      const [start, name] = [this.at, this.name()];
      this.text();
      return { name, text: this.json.slice(start, this.at).trimEnd() };
    });
  }

  /** If two members have the same name, the last one counts, as in JSON.parse. */
  member<T>(name: string, read: () => T): T | undefined {
    let found: T | undefined;
    this.parts(OPEN_OBJECT, () => (this.name() === name ? (found = read()) : this.text()));
    return found;
  }

  /** A value of another kind gives no entries. */
  private parts<T>(opening: number, read: () => T): T[] {
    const parts: T[] = [];
    if (this.skipSpace() !== opening) {
      this.text();
      return parts;
    }
    do {
      this.at++;
      const code = this.skipSpace();
      if (code !== CLOSE_ARRAY && code !== CLOSE_OBJECT) parts.push(read());
    } while (this.skipSpace() === COMMA);
    this.at++;
    return parts;
  }

  private name(): string {
    const end = closingQuote(this.json, this.at);
    const written = this.json.slice(this.at + 1, end);
    this.at = this.json.indexOf(':', end) + 1;
    return written.includes('\\') ? (JSON.parse(`"${written}"`) as string) : written;
  }

  /** Gives the character code of the next token. */
  private skipSpace(): number {
    while (this.json.charCodeAt(this.at) <= SPACE) this.at++;
    return this.json.charCodeAt(this.at);
  }
}

function closingQuote(json: string, opening: number): number {
  for (let at = opening; (at = json.indexOf('"', at + 1)) >= 0;) {
    let before = at - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return json.length;
}

export const membersOf = (json: string): Member[] => new Reader(json).members();

/** The `data` of an event, as it was written. */
export const dataOf = (event: string): string => memberOf(event, 'data');

/** The value of one member of an object, as it was written. */
export function memberOf(json: string, name: string): string {
  const reader = new Reader(json);
  return reader.member(name, () => reader.text()) ?? '';
}

/** The elements of an array, as they were written. */
export function elementsOf(json: string): string[] {
  const reader = new Reader(json);
  return reader.elements(() => reader.text());
}

/** Every item of one of the API's lists, as it was written. `readPage` gives the text of a page. */
export async function* elementsOfPages(readPage: (cursor?: string) => Promise<string>): AsyncGenerator<string> {
  let cursor: string | undefined;
  do {
    const page = await readPage(cursor);
    yield* elementsOf(memberOf(page, 'data'));
    cursor = (JSON.parse(memberOf(page, 'next_cursor')) as string | null) ?? undefined;
  } while (cursor);
}

/** An object with these `fields`, and with `texts` that are JSON already. */
export function joinJson(fields: object, texts: Record<string, string>): string {
  const members = Object.entries(texts).map(([name, json]) => `${JSON.stringify(name)}:${json}`);
  return `{${[JSON.stringify(fields).slice(1, -1), ...members].filter(Boolean).join()}}`;
}

/** Takes out the white space between tokens. */
export const compactJson = (json: string): string => json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1');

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
