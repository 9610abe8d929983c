export const figure = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });

/** Tables are Markdown, ready for the docs. */
export const tableRow = (...cells: (string | number)[]): string =>
  `| ${cells.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)).join(' | ')} |`;

export const tableHead = (...names: string[]): string => `\n${tableRow(...names)}\n${'|---'.repeat(names.length)}|`;

export function medianOf<T>(runs: T[], valueOf: (run: T) => number): T {
  return runs.toSorted((a, b) => valueOf(a) - valueOf(b))[runs.length >> 1] as T;
}

const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];
const LONGEST = 50 * EIGHTHS.length;

/** Deliveries a second, as bars. */
export function chart(rows: { name: string; perSecond: number }[]): string {
  const most = Math.max(...rows.map(({ perSecond }) => perSecond));
  const width = Math.max(...rows.map(({ name }) => name.length));
  const bar = (eighths: number) => '█'.repeat(eighths >> 3) + (EIGHTHS[eighths & 7] ?? '');
  return rows
    .map(
      ({ name, perSecond }) =>
        `${name.padEnd(width)} ${bar(Math.ceil((LONGEST * perSecond) / most))} ${figure(perSecond)}`,
    )
    .join('\n');
}
