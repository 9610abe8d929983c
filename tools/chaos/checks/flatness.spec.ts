import { isFlat, trendsOf } from './flatness';

const CALM = { resident: 150e6, live: 40e6, sockets: 20, timers: 15 };

/** What is found to grow, when this much is added to one of the vitals at each of 60 samples. */
function growing(name: string, extra: (sample: number) => number) {
  const samples = Array.from({ length: 60 }, (_, sample) => ({ ...CALM, [name]: CALM[name] + extra(sample) }));
  return trendsOf(samples).flatMap((trend) => (isFlat(trend) ? [] : trend.name));
}

test.each([
  ['resident', 2e6],
  ['live', 250e3],
  ['sockets', 1],
  ['timers', 2],
])('a steady leak of %s is found, and a warm-up or a burst is not taken for one', (name, step) => {
  expect(growing(name, (sample) => sample * step)).toEqual([name]);
  expect(growing(name, (sample) => Math.min(sample, 20) * 10 * step)).toEqual([]);
  expect(growing(name, (sample) => (sample > 55 ? 1000 * step : 0))).toEqual([]);
});

test('a pool that comes and goes is flat, and hides no leak', () => {
  const pool = (sample) => [0, 40, 40, 0, sample < 40 ? 0 : 40][sample % 5];
  expect(growing('sockets', pool)).toEqual([]);
  expect(growing('sockets', (sample) => pool(sample) + 4 * sample)).toEqual(['sockets']);
});

test('too few samples prove nothing', () => {
  expect(() => trendsOf(Array(8).fill(CALM))).toThrow('too few');
});
