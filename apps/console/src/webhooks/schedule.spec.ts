import fc from 'fast-check';
import { readSchedule, writeSchedule } from './schedule';

test('saving the form leaves a schedule as it was', () => {
  const seconds = fc.oneof(
    fc.nat(259_200_000).map((ms) => ms / 1000),
    fc.nat(4320).map((minutes) => minutes * 60),
  );
  fc.assert(
    fc.property(fc.option(fc.array(seconds)), (schedule) => {
      expect(readSchedule(writeSchedule(schedule))).toEqual(schedule);
    }),
    { seed: 7 },
  );
});

test.each(['0, 30s, 5m, 1.5h', '0 30 300 5400', '[0,30,300,5400]', '0; 30 sec; 5 Minutes; 90 min'])(
  '%j is read as people mean it',
  (text) => expect(readSchedule(text)).toEqual([0, 30, 300, 5400]),
);

test.each([
  ['1,800s', [1800]],
  ['30s,1,800 sec, 2h', [30, 1800, 7200]],
  ['60,300,900', [60, 300, 900]],
  ['[60,300]', [60, 300]],
  ['0,30', [0, 30]],
])('the commas in %j are read as people mean them', (text, waits) => expect(readSchedule(text)).toEqual(waits));

test.each(['soon', '500ms', '-1', '1h30m', '1,800', '1,5h'])('%j is refused rather than guessed at', (text) => {
  expect(() => readSchedule(text)).toThrow(/^retry_schedule: /);
});
