import { OffsetTracker } from './offset-tracker';
import { takeItems } from './take-items';

/** What each item of one record counts as. */
function bytesOf(recordBytes, bodies) {
  const tracker = new OffsetTracker({ offset: 0, metadata: '' });
  const record = { offset: 0, value: Buffer.alloc(recordBytes), decode: () => bodies };
  takeItems(record, { bytesOf: (bytes) => bytes }, () => tracker, { jobs: [], unreadable: [] });
  return [...tracker.open.values()].map(({ bytes }) => bytes);
}

test('a small item does not count for the large one that shares its record', () => {
  expect(bytesOf(1_000_400, [1_000_000, 200])).toEqual([1_000_100, 300]);
});

test('a body that the record holds once counts for each item that has it', () => {
  expect(bytesOf(10_300, [10_000, 10_000, 10_000])).toEqual([10_000, 10_000, 10_000]);
});
