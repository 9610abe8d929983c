import { ScanTurns, TURN_MS } from './scan-turns';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function scanning() {
  const turns = new ScanTurns();
  const running: string[] = [];
  const scan = (tenantId: string, ms: number) =>
    turns.run(tenantId, async () => {
      running.push(tenantId);
      await new Promise((resolve) => setTimeout(resolve, ms));
      running.splice(running.indexOf(tenantId), 1);
    });
  return { turns, running, scan };
}

test("busy tenants run two scans together, and a quiet tenant's starts at once", async () => {
  const { running, scan } = scanning();
  for (const tenantId of ['a', 'b', 'c', 'd']) for (let count = 0; count < 20; count++) void scan(tenantId, 50);
  await jest.advanceTimersByTimeAsync(75);
  expect(running).toHaveLength(2);
  void scan('quiet', 5);
  expect(running).toContain('quiet');
});

test('tenants that scan all the time take turns, even with one scan each', async () => {
  const { running, scan } = scanning();
  const repeat = (tenantId: string): Promise<void> => scan(tenantId, 50).then(() => repeat(tenantId));
  for (const tenantId of ['a', 'b', 'c', 'd']) void repeat(tenantId);
  await jest.advanceTimersByTimeAsync(2025);
  expect(running).toHaveLength(2);
});

test('a scan that hangs or fails gives up its turn', async () => {
  const { turns, running, scan } = scanning();
  void scan('a', 10 * TURN_MS);
  await expect(turns.run('a', () => Promise.reject(new Error('Failed')))).rejects.toThrow('Failed');
  for (let count = 0; count < 2; count++) void scan('a', 10 * TURN_MS);
  await jest.advanceTimersByTimeAsync(TURN_MS - 1);
  expect(running).toHaveLength(2);
  await jest.advanceTimersByTimeAsync(1);
  expect(running).toHaveLength(3);
});
