import { stringifyJson } from '@postern/sdk';

/** All that the CLI prints goes through here, so no subject or answer can move the cursor or reorder a line. */

const ACTIVE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** The escapes are JSON's own, so a line of JSON keeps its value. */
export const inert = (text: string): string =>
  text.replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

const textOf = (lines: string[]) => lines.map((line) => `${inert(line)}\n`).join('');

const closing = new AbortController();
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe, which is no failure. A full disk is one.
  if (error.code !== 'EPIPE') process.exitCode = 1;
  closing.abort();
});

/** Aborts once nobody reads the output. */
export const outputClosed = closing.signal;

export const say = (...lines: string[]): void => void process.stdout.write(textOf(lines));

/** For what is not the result: progress, hints and errors. */
export const note = (...lines: string[]): void => void process.stderr.write(textOf(lines));

/** Prints a result as one line of JSON, or for people. */
export function report({ json }: { json?: boolean }, result: unknown, ...lines: string[]): void {
  say(...(json ? [stringifyJson(result)] : lines));
}

/** For JSON that is printed unparsed, which keeps big integers. JSON has tabs and line breaks only between its tokens. */
export const jsonLine = (json: string): string => json.replace(/[\t\r\n]+/g, ' ');

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

export const cut = (text: string, most = 500): string => (text.length > most ? `${text.slice(0, most)}...` : text);

export const oneLine = (text: string, most?: number): string => cut(text.replace(/\s+/g, ' ').trim(), most);

export const clockOf = (time: string | number): string => new Date(time).toTimeString().slice(0, 8);

/** Lines up the cells of each column. */
export function columns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(inert));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, cell.length)));
  return cells.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
