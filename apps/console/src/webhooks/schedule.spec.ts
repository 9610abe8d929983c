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

test.each(['soon', '500ms', '-1', '1h30m'])('%j is refused rather than guessed at', (text) => {
  expect(() => readSchedule(text)).toThrow(/^retry_schedule: /);
});
