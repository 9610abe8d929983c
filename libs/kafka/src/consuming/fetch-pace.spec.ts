import { sleep } from '@postern/runtime';
import { FetchPace } from './fetch-pace';

jest.mock('@postern/runtime', () => ({ sleep: jest.fn() }));
jest.useFakeTimers();

/** For answers of these sizes, whether the consumer waited before it asked for each. */
async function waitsBefore(...sizes: number[]) {
  const [pace, waits] = [new FetchPace(1), [] as boolean[]];
  for (const size of sizes) {
    jest.mocked(sleep).mockClear();
    const batch = { messages: [{ value: Buffer.alloc(size) }], offsetLag: () => '0' };
    await pace.fetch({ brokerId: '1', hasPausedPartitions: () => false, fetch: async () => [batch] });
    waits.push(jest.mocked(sleep).mock.calls.length > 0);
  }
  return waits;
}

test('a consumer spaces its fetches under a steady load, but not after one large batch', async () => {
  expect(await waitsBefore(1000, 100_000, 1000, 100_000, 1000)).not.toContain(true);
  expect(await waitsBefore(100_000, 100_000, 100_000, 1000, 1000)).toEqual([false, false, true, true, false]);
});
