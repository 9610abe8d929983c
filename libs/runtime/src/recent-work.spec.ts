import { RecentWork } from './recent-work';

let [now, recent] = [0, new RecentWork()];

beforeEach(() => {
  now = 0;
  recent = new RecentWork(() => now);
});

/** Each tenant works at its rate a second. */
function work(seconds, rates) {
  for (const end = now + 1000 * seconds; now < end; now += 100)
    for (const [tenantId, rate] of Object.entries(rates)) recent.note(tenantId, rate / 10);
}

const equals = (count, rate) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`t${index}`, rate]));

test('a flood makes way for a quiet tenant, and one that is modest beside it does not', () => {
  work(5, { flood: 9000, quiet: 4, modest: 100 });
  expect(['flood', 'quiet', 'modest', 'new'].filter((tenantId) => recent.mustMakeWay(tenantId))).toEqual(['flood']);
});

test.each([1, 2, 20, 39, 41, 100])('%d tenants with equal floods make way for nobody', (count) => {
  work(3, equals(count, 9000 / count));
  expect(Object.keys(equals(count, 0)).filter((tenantId) => recent.mustMakeWay(tenantId))).toEqual([]);
});

test('making way ends about ten seconds after the last quiet work', () => {
  work(1, { flood: 9000, quiet: 4 });
  work(8, { flood: 9000 });
  expect(recent.mustMakeWay('flood')).toBe(true);
  work(4, { flood: 9000 });
  expect(recent.mustMakeWay('flood')).toBe(false);
});

test('a tenant is quiet again some seconds after its flood', () => {
  work(5, { former: 9000, quiet: 4 });
  work(10, { former: 4, quiet: 4 });
  expect(recent.isBusy('former')).toBe(false);
});

test('a flood that starts after the work of a quiet tenant makes way for it', () => {
  recent.note('quiet');
  for (let count = 0; count < 100; count++) recent.note('flood');
  expect(recent.mustMakeWay('flood')).toBe(true);
});
