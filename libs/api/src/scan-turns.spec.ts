import { BURST_WATCH_MS, ScanTurns, TURN_MS } from './scan-turns';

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

test("busy tenants run two scans together, and a quiet tenant's needs no turn", async () => {
  const { running, scan } = scanning();
  for (const tenantId of ['a', 'b', 'c', 'd']) for (let count = 0; count < 20; count++) void scan(tenantId, 50);
  await jest.advanceTimersByTimeAsync(75);
  expect(running).toHaveLength(2);
  void scan('quiet', 5);
  await jest.advanceTimersByTimeAsync(BURST_WATCH_MS);
  expect(running).toContain('quiet');
});

test('a scan starts at once while a turn is free', () => {
  const { running, scan } = scanning();
  for (const tenantId of 'ab') void scan(tenantId, 50);
  expect(running).toEqual(['a', 'b']);
});

test('bursts of many tenants that begin together do not each get a scan without a turn', async () => {
  const { running, scan } = scanning();
  for (const tenantId of 'abcdefgh') {
    for (let count = 0; count < 20; count++) void scan(tenantId, 500);
    await jest.advanceTimersByTimeAsync(20);
  }
  expect(running).toHaveLength(3);
});

test('tenants that scan all the time take turns, even with one scan each', async () => {
  const { running, scan } = scanning();
  const repeat = (tenantId: string): Promise<void> => scan(tenantId, 50).then(() => repeat(tenantId));
  for (const tenantId of ['a', 'b', 'c', 'd']) void repeat(tenantId);
  await jest.advanceTimersByTimeAsync(2025);
  expect(running).toHaveLength(2);
});

test.each([
  ['one scan that was slow', [400]],
  ['two scans at once', [5, 5]],
])('after %s, a tenant that scans little waits for one busy scan at most', async (_, lengths) => {
  const { scan } = scanning();
  for (const tenantId of 'abcdefgh') for (let count = 0; count < 100; count++) void scan(tenantId, 200);
  await jest.advanceTimersByTimeAsync(3000);
  for (const ms of lengths) void scan('quiet', ms);
  await jest.advanceTimersByTimeAsync(500);
  for (let call = 0; call < 20; call++) {
    const answered = jest.fn();
    void scan('quiet', 5).then(answered);
    await jest.advanceTimersByTimeAsync(250);
    expect(answered).toHaveBeenCalled();
  }
});

test('a tenant that has long been busy keeps getting turns when others become busy', async () => {
  const { scan } = scanning();
  const counts = { old: 0, a: 0, b: 0, c: 0 };
  const repeat = (tenantId: string) => scan(tenantId, 200).then(() => ++counts[tenantId] && repeat(tenantId));
  void repeat('old');
  await jest.advanceTimersByTimeAsync(60_000);
  counts.old = 0;
  for (const tenantId of 'abc') void repeat(tenantId);
  await jest.advanceTimersByTimeAsync(10_000);
  expect(counts.old).toBeGreaterThan(counts.a / 2);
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
