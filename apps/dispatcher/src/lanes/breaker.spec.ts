import { Breaker } from './breaker';

function fail(breaker, count, everyMs = 1) {
  for (let n = 0; n < count; n++) breaker.observe('outage', n * everyMs, false);
  return breaker;
}

test('it opens on the fiftieth failure in a row within a minute', () => {
  expect(fail(new Breaker(false), 49).isOpen).toBe(false);
  expect(fail(new Breaker(false), 50).isOpen).toBe(true);
  expect(fail(new Breaker(false), 500, 1300).isOpen).toBe(false);
});

test.each(['success', 'refusal'])('a %s starts the count again', (sign) => {
  const breaker = fail(new Breaker(false), 49);
  breaker.observe(sign, 50, false);
  expect(fail(breaker, 49).isOpen).toBe(false);
});

test('probes go one at a time and back off to one a minute, whatever was still in flight', () => {
  const breaker = fail(new Breaker(false), 80, 0);
  const probes = [];
  for (let now = 0; now <= 240_000; now += 1000) {
    if (breaker.allowance(now) === 0) continue;
    expect(breaker.allowance(now)).toBe(1);
    probes.push(now / 1000);
    breaker.observe('outage', now, true);
  }
  expect(probes).toEqual([1, 3, 7, 15, 31, 63, 123, 183]);
});

test('only a success closes it, and sending then ramps up', () => {
  const breaker = new Breaker(true);
  breaker.observe('refusal', 0, true);
  expect(breaker.isOpen).toBe(true);
  const allowances = [1, 2, 3].map((now) => (breaker.observe('success', now, false), breaker.allowance(now)));
  expect(allowances).toEqual([1, 2, 3]);
});
