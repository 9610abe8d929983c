import fs from 'node:fs';
import { ProcessorWatch } from './processor-watch';

afterEach(() => jest.restoreAllMocks());

(process.platform === 'linux' ? test : test.skip)(
  'it gives the times since the last call, and 0 after a failed read',
  () => {
    const read = jest.spyOn(fs, 'readFileSync').mockReturnValueOnce('1000000 2000000 5\n');
    const watch = new ProcessorWatch();
    read.mockReturnValueOnce('4000000 9500000 8\n').mockImplementationOnce(() => {
      throw new Error('EMFILE');
    });
    read.mockReturnValueOnce('9000000 20000000 9\n');
    const nothing = { ranMs: 0, waitedMs: 0 };
    expect([watch.take(), watch.take(), watch.take()]).toEqual([{ ranMs: 3, waitedMs: 7.5 }, nothing, nothing]);
  },
);
