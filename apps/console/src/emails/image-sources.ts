/** `data:` URLs by content id. */
export type Images = Record<string, string | undefined>;

/** The browser decodes an image again for each use, and a short mail can use a large one thousands of times. */
const MAX_CHARACTERS = 50_000_000;

/** A content id has angle brackets in its header, and a scheme and escapes in a `cid:` URL. */
export const contentIdOf = (text: string): string =>
  text
    .replace(/^\s*(cid:|<)|>\s*$/gi, '')
    .replace(/%([0-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
    .toLowerCase();

/** Gives the image for each `cid:` URL of one mail, until they are too much together. Otherwise it gives empty text. */
export function withinLimit(images: Images): (url: string) => string {
  const known = new Map(Object.entries(images));
  let room = MAX_CHARACTERS;
  return (url) => {
    const source = known.get(contentIdOf(url)) ?? '';
    if (source.length > room) return '';
    room -= source.length;
    return source;
  };
}
