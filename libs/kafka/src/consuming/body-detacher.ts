import type { Item } from '@postern/messages';

type Views = Partial<Pick<Item, 'body' | 'original'>>;

/** While a fetch has an unfinished item for every so many bytes, copying them all would take long and free little. */
const KEPT_BYTES_EACH = 4096;

/**
 * An item's bytes are a view of the fetch that brought it, and so keep all of that fetch in memory. This gives a copy to
 * the few items that are left of a fetch at two checks in a row. Most finish sooner, and are never copied.
 */
export class BodyDetacher {
  private readonly seen = new WeakSet<ArrayBufferLike>();
  private isCheckDue = false;

  noteNewItems(): void {
    this.isCheckDue = true;
  }

  check(unfinished: () => Views[]): void {
    if (!this.isCheckDue) return;
    this.isCheckDue = false;
    // Items that share a body go on sharing it.
    const copies = new Map<Buffer, Buffer>();
    for (const [fetch, items] of byFetch(unfinished())) {
      if (!this.seen.has(fetch) || items.length * KEPT_BYTES_EACH >= fetch.byteLength) {
        this.seen.add(fetch);
        this.isCheckDue = true;
        continue;
      }
      for (const item of items) {
        if (item.body) item.body = detach(item.body, copies);
        if (item.original) item.original = detach(item.original, copies);
      }
    }
  }
}

/** Leaves out the items that keep little more than their own bytes. */
function byFetch(items: Views[]): Map<ArrayBufferLike, Views[]> {
  const groups = new Map<ArrayBufferLike, Views[]>();
  for (const item of items) {
    const view = item.original ?? item.body;
    if (!view || view.buffer.byteLength <= 2 * view.length) continue;
    const group = groups.get(view.buffer);
    if (group) group.push(item);
    else groups.set(view.buffer, [item]);
  }
  return groups;
}

function detach(view: Buffer, copies: Map<Buffer, Buffer>): Buffer {
  if (view.buffer.byteLength <= 2 * view.length) return view;
  let copy = copies.get(view);
  if (!copy) {
    // Node's pool would tie it to other buffers again.
    copies.set(view, (copy = Buffer.allocUnsafeSlow(view.length)));
    view.copy(copy);
  }
  return copy;
}
