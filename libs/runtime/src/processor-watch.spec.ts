import fs from 'node:fs';
import { ProcessorWatch } from './processor-watch';

afterEach(() => jest.restoreAllMocks());

(process.platform === 'linux' ? test : test.skip)(
  'it gives the times since the last call, and 0 after a failed read',
  () => {
    const read = jest.spyOn(fs, 'readFileSync').mockReturnValueOnce('1000000 2000000 5\n');
    const watch = new ProcessorWatch(false);
    read.mockReturnValueOnce('4000000 9500000 8\n').mockImplementationOnce(() => {
      throw new Error('EMFILE');
    });
    read.mockReturnValueOnce('9000000 20000000 9\n');
    const nothing = { ranMs: 0, waitedMs: 0 };
    expect([watch.take(), watch.take(), watch.take()]).toEqual([{ ranMs: 3, waitedMs: 7.5 }, nothing, nothing]);
  },
);

(process.platform === 'linux' ? test : test.skip)(
  "the time in which a container's limit stopped it is no wait for a core",
  () => {
    const read = jest.spyOn(fs, 'readFileSync');
    for (const [waitedMs, stoppedMs] of [
      [0, 10],
      [60, 60],
      [110, 200],
    ])
      read
        .mockReturnValueOnce(`0 ${waitedMs * 1e6} 1\n`)
        .mockReturnValueOnce(`nr_throttled 1\nthrottled_usec ${stoppedMs * 1e3}\n`);
    const watch = new ProcessorWatch(true);
    expect([watch.take().waitedMs, watch.take().waitedMs]).toEqual([10, 0]);
  },
);
