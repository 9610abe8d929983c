import { PartBuffers } from './part-buffers';

test('four uploads at once get a large buffer, which is used again unless its upload failed', async () => {
  const buffers = new PartBuffers();
  async function lendToSix(failing?: number): Promise<Buffer[]> {
    const lent: Buffer[] = [];
    const upload = (buffer: Buffer) =>
      lent.push(buffer) === failing ? Promise.reject(new Error('Failed')) : Promise.resolve();
    await Promise.allSettled(Array.from({ length: 6 }, () => buffers.lend(upload)));
    return lent;
  }
  const [first, second] = [await lendToSix(2), await lendToSix()];
  for (const lent of [first, second]) {
    expect(lent.map(({ length }) => length >> 20)).toEqual([16, 16, 16, 16, 5, 5]);
    expect(new Set(lent).size).toBe(6);
  }
  expect(first.map((buffer) => second.includes(buffer))).toEqual([true, false, true, true, false, false]);
});
