import { fraction, Unavailable } from '@postern/domain';
import { BatchWorker } from './batch-worker';
import { BodyDetacher } from './body-detacher';
import { TenantQueues } from './tenant-queues';
import { MAX_RESERVATION, MAX_UNCOMMITTED, UncommittedWork, weightOf } from './uncommitted-work';

test('every item is in one batch, in its order, and no tenant is in two batches at once', () => {
  for (let seed = 0; seed < 30; seed++) {
    let draws = 0;
    const draw = (below) => Math.floor(fraction(`run ${seed}`, draws++) * below);
    const queues = new TenantQueues<number>((deliveries) => deliveries);
    const [added, given, inBatch] = [[[], [], [], []], [[], [], [], []], new Set<string>()];
    for (let step = 0, position = 0; step < 1500; step++) {
      for (let count = step < 50 ? draw(30) : 0; count > 0; count--) {
        const tenant = draw(1 + draw(4));
        added[tenant].push(position);
        queues.add(String(tenant), { item: draw(50) === 0 ? 1000 : draw(20), position: position++ });
      }
      const batch = [...((draw(2) ? queues.nextQuietBatch() : queues.nextBusyBatch()) ?? [])];
      const jobs = batch.flatMap(([, own]) => own);
      if (jobs.length > 1) expect(jobs.reduce((sum, { item }) => sum + item, 0)).toBeLessThanOrEqual(MAX_RESERVATION);
      for (const [tenant, own] of batch) {
        expect(inBatch.has(tenant)).toBe(false);
        inBatch.add(tenant);
        given[tenant].push(...own.map((job) => job.position));
      }
      for (const tenant of inBatch) if (draw(2) && inBatch.delete(tenant)) queues.release(tenant);
    }
    expect(given).toEqual(added);
  }
});

test('busy tenants take turns, and the quiet ones share a batch without them', () => {
  const queues = new TenantQueues<number>((deliveries) => deliveries);
  for (let position = 0; position < 5000; position++) queues.add(`busy${position % 2}`, { item: 1, position });
  for (const [tenant, item] of Object.entries({ quiet: 1, wide: 100, other: 1 }))
    queues.add(tenant, { item, position: 0 });
  expect([...queues.nextQuietBatch().keys()]).toEqual(['quiet', 'other']);
  for (const tenant of ['busy0', 'busy1', 'wide', 'busy0']) {
    expect([...queues.nextBusyBatch().keys()]).toEqual([tenant]);
    queues.release(tenant);
  }
});

test("a quiet tenant's batch starts while a busy one's is under way", () => {
  const started = [];
  const partition = { topic: { tenantOf: (item) => item }, signal: new AbortController().signal, isOwned: () => true };
  const worker = new BatchWorker<string>(partition as never, (items) => new Promise(() => started.push(items[0])));
  worker.take(Array.from({ length: 100 }, (_, position) => ({ item: 'busy', position })));
  worker.take([{ item: 'quiet', position: 100 }]);
  expect(started).toEqual(['busy', 'quiet']);
});

test('only the tenant that needs a dependency waits for it, and it keeps its order', async () => {
  const finished = [];
  let [isDown, notify] = [true, () => undefined];
  const finishing = (count) => new Promise<void>((resolve) => (notify = () => finished.length === count && resolve()));
  const partition = {
    topic: { tenantOf: (item) => item[0] },
    signal: new AbortController().signal,
    isOwned: () => true,
    finish: ({ item }) => finished.push(item) && notify(),
  };
  const worker = new BatchWorker<string>(partition as never, (items) =>
    isDown && items.includes('a1') ? Promise.reject(new Unavailable('Postgres')) : Promise.resolve(),
  );
  for (const items of [
    ['a1', 'b1'],
    ['a2', 'b2'],
  ])
    worker.take(items.map((item) => ({ item, position: 0 })));
  await finishing(2);
  expect(finished).toEqual(['b1', 'b2']);
  isDown = false;
  await finishing(4);
  expect(finished.slice(2)).toEqual(['a1', 'a2']);
});

test('small work goes ahead of large work that waits for room, but not for ever', async () => {
  const [work, started] = [new UncommittedWork(), []];
  const reserve = (count) => work.reserve(count, new AbortController().signal, () => true);
  for (let count = 0; count < 5; count++) void reserve(MAX_RESERVATION).then(() => started.push('large'));
  for (let count = 0; count < 10; count++)
    void reserve(100).then((release) => {
      started.push('small');
      release();
    });
  await new Promise(setImmediate);
  expect(started).toEqual([...Array(4).fill('large'), ...Array(4).fill('small')]);
});

test("a tenant's large work waits behind one of another tenant's, and small work finds room beside any", async () => {
  const [work, started] = [new UncommittedWork(), []];
  const reserve = (count, tenant) =>
    work
      .reserve(count, new AbortController().signal, () => true, tenant)
      .then((release) => {
        started.push(tenant);
        return release;
      });
  const release = await reserve(weightOf(10_000), 'wide');
  for (const tenant of ['busy', 'busy', 'busy', 'other', 'other']) void reserve(600, tenant);
  await reserve(1, 'quiet');
  release();
  await new Promise(setImmediate);
  expect(started).toEqual(['wide', 'quiet', 'busy', 'other', 'busy', 'other', 'busy']);
});

test('work that quiet tenants share has every second turn, however many busy ones wait', async () => {
  const [work, started] = [new UncommittedWork(), []];
  const release = work.track(MAX_UNCOMMITTED);
  for (const tenant of ['a', 'b', 'c', undefined, undefined])
    void work
      .reserve(200, new AbortController().signal, () => true, tenant)
      .then(() => started.push(tenant ?? 'shared'));
  release();
  await new Promise(setImmediate);
  expect(started).toEqual(['a', 'shared', 'b', 'shared', 'c']);
});

test('the many items of a fetch are not copied, until few are left', () => {
  const [fetch, detacher] = [Buffer.alloc(1_000_000), new BodyDetacher()];
  const items = Array.from({ length: 1000 }, (_, at) => ({ body: fetch.subarray(at, at + 1) }));
  detacher.noteNewItems();
  for (let check = 0; check < 5; check++) detacher.check(() => items);
  expect(items[0].body.buffer).toBe(fetch.buffer);
  detacher.check(() => items.slice(0, 10));
  expect(items[0].body.buffer.byteLength).toBe(1);
});

test('an item that stays unfinished stops holding on to its fetch', () => {
  const [fetch, detacher] = [Buffer.alloc(1_000_000, 'abc'), new BodyDetacher()];
  const body = fetch.subarray(3, 6);
  const items = [{ body }, { body }];
  detacher.noteNewItems();
  detacher.check(() => items);
  expect(items[0].body).toBe(body);
  detacher.check(() => items);
  expect([items[0].body.toString(), items[0].body.buffer.byteLength]).toEqual(['abc', 3]);
  expect(items[1].body).toBe(items[0].body);
});
