import { stringifyJson } from '@postern/sdk';
import { columns, note, outputClosed, say } from './output';

export interface ListOptions {
  limit: number;
  json?: boolean;
}

type Cell = string | number | null | undefined;

/** Prints the newest items as a table, or as one line of JSON each. */
export async function printList<Item>(
  items: AsyncIterable<Item>,
  { limit, json, jsonOf = stringifyJson }: ListOptions & { jsonOf?: (item: Item) => string },
  cells: Record<string, (item: Item) => Cell>,
  whenEmpty: string,
): Promise<void> {
  const rows: string[][] = [];
  let count = 0;
  for await (const item of items) {
    if (++count > limit || outputClosed.aborted) break;
    if (json) say(jsonOf(item));
    else rows.push(Object.values(cells).map((cellOf) => String(cellOf(item) ?? '')));
  }
  if (rows.length > 0) for (const line of columns([Object.keys(cells), ...rows])) say(line);
  if (count === 0) note(whenEmpty);
  if (count > limit) note(`These are the newest ${limit}. Raise --limit for more.`);
}
