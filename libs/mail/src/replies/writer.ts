export interface Author {
  address: string;
  name?: string;
}

/** No name has more words, and each of them is looked for in every line. */
const MAX_WORDS = 6;

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? [];

/** Knows the person who wrote a reply by its From. */
export class Writer {
  private readonly words: string[];
  private readonly initials: string[];

  constructor(private readonly author?: Author) {
    const name = wordsOf(author?.name ?? '').slice(0, MAX_WORDS);
    const mailbox = wordsOf(author?.address.split('@', 1)[0] ?? '').slice(0, MAX_WORDS);
    this.words = [...name, ...mailbox].filter((word) => word.length > 1);
    this.initials = [name, mailbox, name.toReversed()]
      .filter((words) => words.length > 1)
      .map((words) => words.map(([letter]) => letter).join(''));
  }

  /** Says whether the text is nothing but the writer's name, a part of it or their initials. */
  isName(text: string): boolean {
    const words = wordsOf(text);
    if (words.length === 0 || /\p{Nd}/u.test(text)) return false;
    return words.every((word) => this.words.includes(word)) || this.initials.includes(words.join(''));
  }

  /** Says whether capitalised words begin with the writer's name. Without a From, any two do, or one below a closing. */
  startsName(text: string, { isSignedOff }: { isSignedOff: boolean }): boolean {
    const [first = '', second] = wordsOf(text);
    if (this.author) return this.words.includes(first);
    return /^\p{Lu}\P{Nd}*$/u.test(text) && (isSignedOff || second !== undefined);
  }
}
