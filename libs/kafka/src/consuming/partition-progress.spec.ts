import { fraction } from '@postern/domain';
import { offsetFor, splitCheckpoint } from './held-back';
import { positionOf } from './offset-tracker';
import { PartitionProgress } from './partition-progress';

const topic = { tenantOf: ({ tenant }) => tenant, tenantOfRecord: (value) => value.toString() || undefined };

/** A partition in Kafka, and an owner that does what OwnedPartition does, one step at a time. */
class Simulation {
  log = [];
  committed = { offset: 0, metadata: '' };
  open = [];
  progress;
  fetchedTo;
  decoded = 0;
  readAgain = 0;
  onTaken = () => undefined;

  constructor(readonly items) {
    this.restart();
  }

  restart() {
    this.progress = new PartitionProgress(this.committed, topic, () => ({ items: this.items, bytes: Infinity }));
    [this.open, this.fetchedTo] = [[], this.committed.offset];
  }

  append(tenants, isDamaged = false) {
    const offset = this.log.length;
    const value = Buffer.from(new Set(tenants).size === 1 ? tenants[0] : '');
    const items = tenants.map((tenant) => ({ tenant }));
    const decode = () => {
      this.decoded++;
      if (isDamaged) throw new Error('Damaged');
      return items;
    };
    this.log.push({ offset, value, decode });
    return (isDamaged ? [0] : items).map((_, index) => positionOf(offset, index));
  }

  fetch(count) {
    if (this.progress.fullness >= 1) return this.progress.holdBackBusiest();
    const records = this.log.slice(this.fetchedTo, this.fetchedTo + count);
    this.fetchedTo += records.length;
    this.progress.resetIfTopicShrank(this.log.length);
    this.start(this.progress.read(records));
  }

  /** Gives the step that takes the answer, which may come after other steps. */
  askAgain(count) {
    const [{ progress }, span] = [this, this.progress.nextCatchUp()];
    if (!span) return () => undefined;
    const to = Math.min(span.to, span.from + count);
    this.readAgain += to - span.from;
    return () =>
      progress === this.progress && this.start(progress.readAgain(this.log.slice(span.from, to), span.from, to));
  }

  start({ jobs, unreadable }) {
    for (const job of [...jobs, ...unreadable]) {
      this.onTaken(job);
      this.open.push(job);
    }
  }

  finish(isDone) {
    const done = new Set(this.open.filter(isDone));
    this.open = this.open.filter((job) => !done.has(job));
    for (const { position } of done) this.progress.finish(position);
    return [...done];
  }

  commit() {
    const { coversBelow, ...checkpoint } = this.progress.checkpoint();
    expect(checkpoint.metadata.length).toBeLessThanOrEqual(4096);
    this.committed = checkpoint;
    return coversBelow;
  }

  get heldBack() {
    return [...splitCheckpoint(this.committed).heldBack.keys()];
  }
}

test('through any crashes, nothing is lost, each tenant keeps its order, and nothing committed is read again', () => {
  let [commitsHoldingBack, crashesHoldingBack, releases] = [0, 0, 0];
  for (let seed = 0; seed < 150; seed++) {
    let draws = 0;
    const draw = (below) => Math.floor(fraction(`run ${seed}`, draws++) * below);
    const tenant = () => `t${draw(1 + draw(seed % 2 ? 4 : 30))}`;
    const run = new Simulation(10 + draw(40));
    const [all, finished, settled] = [new Set(), new Set(), new Set()];
    let [lastTaken, taken, uncommitted, answer] = [new Map(), new Set(), [], () => undefined];
    run.onTaken = ({ item, position }) => {
      if (settled.has(position) || taken.has(position)) throw new Error(`Seed ${seed} repeats ${position}`);
      taken.add(position);
      if (!item) return;
      if (position < lastTaken.get(item.tenant)) throw new Error(`Seed ${seed} reorders ${position}`);
      lastTaken.set(item.tenant, position);
    };
    const finish = (isDone) => {
      for (const job of run.finish(isDone)) {
        finished.add(job.position);
        uncommitted.push(job);
      }
    };
    const steps = [
      () => {
        const sole = draw(2) ? tenant() : undefined;
        const tenants = Array.from({ length: 1 + draw(12) }, () => sole ?? tenant());
        for (const position of run.append(tenants, draw(20) === 0)) all.add(position);
      },
      () => run.fetch(1 + draw(5)),
      () => {
        answer();
        answer = run.askAgain(1 + draw(5));
      },
      () => finish(({ item }) => draw(item?.tenant === 't0' ? 12 : 3) === 0),
      () => {
        const before = run.heldBack.length;
        run.progress.check();
        const coversBelow = run.commit();
        for (const { item, position } of uncommitted) if (position < coversBelow(item?.tenant)) settled.add(position);
        uncommitted = [];
        if (run.heldBack.length > 0) commitsHoldingBack++;
        if (run.heldBack.length < before) releases++;
      },
      () => {
        if (draw(8) > 0) return draw(8) === 0 && run.progress.holdBackBusiest();
        if (run.heldBack.length > 0) crashesHoldingBack++;
        run.restart();
        [lastTaken, taken, uncommitted] = [new Map(), new Set(), []];
      },
      () => {
        const job = run.open[draw(run.open.length)];
        if (job?.item && draw(8) === 0) run.progress.noteSlow(job.position, job.item.tenant);
      },
    ];
    for (let step = 0; step < 400; step++) steps[draw(steps.length)]();
    for (let round = 0; round < 300; round++) {
      for (const step of [1, 2]) steps[step]();
      finish(() => true);
    }
    steps[4]();
    expect([seed, finished.size, run.committed]).toEqual([seed, all.size, { offset: run.log.length, metadata: '' }]);
  }
  expect(Math.min(commitsHoldingBack, crashesHoldingBack, releases)).toBeGreaterThan(100);
});

test('a tenant that finishes nothing holds one window, and the others are read past it without decoding its records', () => {
  const run = new Simulation(100);
  for (let record = 0; record < 1000; record++) run.append(record % 100 === 99 ? ['quiet'] : Array(10).fill('busy'));
  const quiet = [];
  for (let round = 0; round < 300; round++) {
    run.fetch(5);
    run.askAgain(5)();
    quiet.push(...run.finish(({ item }) => item.tenant === 'quiet'));
  }
  run.commit();
  expect([quiet.length, run.open.length, run.decoded]).toEqual([10, 100, 20]);
  expect([run.heldBack, run.committed.offset]).toEqual([['busy'], 0]);
  expect(['busy', 'quiet'].map((tenant) => offsetFor(run.committed, tenant))).toEqual([0, 1000]);
});

test('a tenant is held back for as long as its slow item is unfinished, and its later items are taken meanwhile', () => {
  const run = new Simulation(1000);
  const [slow] = run.append(['slow', 'other']);
  run.fetch(1);
  run.progress.noteSlow(slow, 'slow');
  run.append(['slow', 'other']);
  run.fetch(1);
  const offsetsAfter = (isDone) => {
    run.finish(isDone);
    run.progress.check();
    run.commit();
    return ['slow', 'other'].map((tenant) => offsetFor(run.committed, tenant));
  };
  expect(run.open).toHaveLength(4);
  expect([offsetsAfter(({ position }) => position !== slow), run.heldBack]).toEqual([[0, 2], ['slow']]);
  expect([offsetsAfter(() => true), run.heldBack]).toEqual([[2, 2], []]);
});

test('a quiet tenant is read past thirty that are equally busy, and the commit has room for them', () => {
  const run = new Simulation(1000);
  const busy = Array.from({ length: 30 }, (_, n) => String(n).padStart(14, 't'));
  for (let record = 0; record < 500; record++) run.append(busy);
  run.append(['quiet']);
  for (let round = 0; round < 200; round++) run.fetch(5);
  run.commit();
  expect(run.open.at(-1).item.tenant).toBe('quiet');
  expect(run.open.length).toBeLessThan(2500);
});

test('tenants that are equally busy are read again together, so that each record is decoded twice at most', () => {
  const run = new Simulation(1000);
  for (let record = 0; record < 2000; record++)
    run.append(Array.from({ length: 20 }, (_, n) => `t${(2 * record + (n >> 1)) % 25}`));
  let done = 0;
  for (let round = 0; round < 1000; round++) {
    run.fetch(10);
    run.askAgain(5)();
    done += run.finish((_, index) => index < 50).length;
  }
  expect(done).toBe(40_000);
  expect(run.decoded).toBeLessThanOrEqual(2 * run.log.length);
});

test('tenants that each finish all they have in their turn are still read again together', () => {
  const run = new Simulation(5000);
  for (let record = 0; record < 25_000; record++) run.append([`t${Math.floor(record / 100) % 25}`]);
  for (let round = 0; round < 50; round++) run.fetch(1800);
  let done = 0;
  for (let turn = 0; turn < 500; turn++) {
    done += run.finish(({ item }) => item.tenant === `t${turn % 25}`).length;
    while (run.progress.nextCatchUp()) run.askAgain(900)();
  }
  expect(done).toBe(25_000);
  expect(run.readAgain).toBeLessThan(run.log.length);
});

test('a held-back tenant goes on after two checks, though those beside it finish nothing', () => {
  const run = new Simulation(90);
  for (let record = 0; record < 100; record++) run.append(['stuck1', 'stuck2', 'moving']);
  for (let record = 0; record < 1000; record++) run.append(['moving']);
  for (let round = 0; round < 300; round++) run.fetch(5);
  let done = 0;
  for (let round = 0; round < 300; round++) {
    done += run.finish(({ item }) => item.tenant === 'moving').length;
    if (round < 4) run.progress.check();
    run.askAgain(5)();
  }
  expect(done).toBe(1100);
});

test('two busy tenants have equal room, though all records of one come first', () => {
  const run = new Simulation(100);
  for (const tenant of ['first', 'second']) for (let n = 0; n < 500; n++) run.append(Array(10).fill(tenant));
  for (let round = 0; round < 300; round++) run.fetch(5);
  const done = { first: 0, second: 0 };
  for (let round = 0; round < 200; round++) {
    for (const { item } of run.finish((_, index) => index < 20)) done[item.tenant]++;
    for (const step of [run.askAgain(5)]) step();
  }
  expect(done.first + done.second).toBe(4000);
  expect(Math.abs(done.first - done.second)).toBeLessThan(400);
});

test('scattered items that wait do not use up the commit, and many long lists still fit in one', () => {
  const run = new Simulation(50_000);
  for (let record = 0; record < 400; record++)
    run.append(Array.from({ length: 500 }, (_, n) => (fraction(record, n) < 0.1 ? `t${n % 3}` : 'quiet')));
  for (let round = 0; round < 400; round += 10) {
    run.fetch(10);
    run.finish(({ item }) => item.tenant === 'quiet');
  }
  expect(run.commit()('quiet')).toBeLessThan(Infinity);
  for (let tenants = 0; tenants < 3; tenants++) run.progress.holdBackBusiest();
  expect(run.commit()('quiet')).toBe(Infinity);

  run.finish(({ position }) => fraction(position) < 0.5);
  expect(run.commit()('t1')).toBeLessThan(Infinity);
  const waiting = run.open.map(({ position }) => position);
  run.restart();
  run.fetch(400);
  for (let round = 0; round < 10; round++) run.askAgain(400)();
  const again = new Set(run.open.map(({ position }) => position));
  expect(waiting.filter((position) => !again.has(position))).toEqual([]);
  expect(run.open.filter(({ item }) => item.tenant === 'quiet')).toEqual([]);
});

test('a topic that was made anew is read from its start, also for a tenant that is held back', () => {
  const run = new Simulation(10);
  for (let record = 0; record < 50; record++) run.append(Array(10).fill('busy'));
  for (let round = 0; round < 20; round++) run.fetch(3);
  run.commit();
  run.log = [];
  run.append(['busy', 'quiet']);
  run.restart();
  run.fetch(1);
  expect(run.open).toHaveLength(2);
});

test('what a held-back tenant had finished stays finished through two takeovers', () => {
  const run = new Simulation(100);
  run.append(['slow', 'slow']);
  for (let record = 0; record < 10; record++) run.append(Array(10).fill('busy'));
  for (const records of [11, 0]) run.fetch(records);
  run.finish(({ item }) => item.tenant === 'busy');
  run.commit();
  expect(run.heldBack).toEqual(['busy']);
  for (let takeovers = 0; takeovers < 2; takeovers++) {
    run.restart();
    run.fetch(11);
    expect(run.open.map(({ item }) => item.tenant)).toEqual(['slow', 'slow']);
    run.progress.check();
    run.commit();
  }
});

test('a held-back tenant loses nothing when a new leader reports an earlier end for a moment', () => {
  const run = new Simulation(10);
  const all = Array.from({ length: 50 }, () => run.append(Array(10).fill('busy'))).flat();
  for (let round = 0; round < 60; round++) run.fetch(1);
  run.commit();
  run.restart();
  for (let round = 0; round < 20; round++) run.fetch(1);
  const finished = new Set(run.finish((_, index) => index > 0).map(({ position }) => position));
  run.progress.resetIfTopicShrank(49);
  for (let round = 0; round < 200; round++) {
    run.fetch(1);
    run.askAgain(5)();
    for (const { position } of run.finish(() => true)) finished.add(position);
  }
  expect([finished.size, run.progress.size]).toEqual([all.length, { items: 0, bytes: 0 }]);
});
