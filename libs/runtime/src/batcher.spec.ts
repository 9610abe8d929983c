import fc from 'fast-check';
import { Batcher } from './batcher';

const tick = () => new Promise(setImmediate);

test('items are written once, in order, one batch at a time, and within the size', async () => {
  const property = fc.asyncProperty(fc.array(fc.record({ bytes: fc.nat(10), waits: fc.boolean() })), async (items) => {
    const written: object[] = [];
    let writing = 0;
    const batcher = new Batcher<(typeof items)[number]>({
      maxBytes: 10,
      write: async (batch) => {
        expect(++writing).toBe(1);
        expect(batch.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(10);
        await tick();
        written.push(...batch);
        writing--;
      },
    });
    const results = [];
    for (const item of items) {
      results.push(batcher.add(item, item.bytes).then(() => written.includes(item)));
      if (item.waits) await tick();
    }
    expect(await Promise.all(results)).not.toContain(false);
    expect(written).toEqual(items);
  });
  await fc.assert(property, { seed: 1 });
});

test("each owner's items keep their order where owners pass each other", async () => {
  const item = fc.record({ owner: fc.constantFrom('a', 'b', 'c', undefined), bytes: fc.nat(40), waits: fc.nat(9) });
  const property = fc.asyncProperty(fc.array(item, { minLength: 50 }), async (drawn) => {
    const [items, written] = [drawn.map((item, index) => ({ ...item, index })), []];
    const batcher = new Batcher<(typeof items)[number]>({
      maxBytes: 80,
      ownerOf: ({ owner }) => owner,
      write: (batch) => tick().then(() => void written.push(...batch)),
    });
    for (const item of items) {
      void batcher.add(item, item.bytes);
      if (item.waits === 0) await tick();
    }
    await batcher.drain();
    const byOwner = (all) => all.toSorted((a, b) => String(a.owner).localeCompare(String(b.owner)));
    expect(byOwner(written)).toEqual(byOwner(items));
  });
  await fc.assert(property, { seed: 1 });
});

test("an owner with few items does not wait behind another's full batches", async () => {
  const batches = [];
  const write = async (batch) => void batches.push(batch.join());
  const batcher = new Batcher<string>({ maxBytes: 80, ownerOf: (owner) => owner, write });
  await Promise.all([...['busy', 'busy', 'busy'].map((item) => batcher.add(item, 80)), batcher.add('quiet', 1)]);
  expect(batches).toEqual(['busy,quiet', 'busy', 'busy']);
});

test('a write that fails rejects its own items only', async () => {
  const batcher = new Batcher<string>({
    maxBytes: 1,
    write: async ([item]) => (item === 'bad' ? Promise.reject(new Error(item)) : undefined),
  });
  const results = await Promise.allSettled([batcher.add('bad', 1), batcher.add('good', 1)]);
  expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
});

test('hurrying ends the linger', async () => {
  const batcher = new Batcher<number>({ lingerMs: () => 1e9, write: async () => undefined });
  const written = batcher.add(1);
  batcher.flush();
  await expect(written).resolves.toBeUndefined();
});
