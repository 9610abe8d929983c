import fc from 'fast-check';
import { RateLimit } from './rate-limit';

test('no second holds more than the rate and its slack, however the calls come', () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 300 }),
    fc.array(fc.nat(40), { minLength: 200, maxLength: 400 }),
    (rate, gaps) => {
      const [limit, sent] = [new RateLimit(), []];
      let now = 0;
      for (const gap of gaps) for (now += gap; limit.take(rate, now) === 0;) sent.push(now);
      const busiest = Math.max(...sent.map((start) => sent.filter((at) => at >= start && at < start + 1000).length));
      expect(busiest).toBeLessThanOrEqual(Math.ceil(rate * 1.01));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('timers that fire late do not lower the rate', () => {
  const limit = new RateLimit();
  let sent = 0;
  for (let now = 0; now < 1000; now += 3) while (limit.take(2000, now) === 0) sent++;
  expect(sent).toBe(1999);
});
