import { Batcher } from '@postern/runtime';
import { open } from 'node:fs/promises';
import { join } from 'node:path';

/** Objects that are written together share most of their folders, which are then synced once. */
const folders = new Batcher<string[]>({
  write: async (paths) => {
    await Promise.all([...new Set(paths.flat())].map(sync));
  },
});

/** The local S3 server does not fsync, so an object's file, and each folder that leads to it, is synced from here. */
export async function syncObject(base: string, path: string): Promise<void> {
  const steps = path.split('/');
  await Promise.all([
    sync(join(base, path)),
    folders.add(steps.map((_, index) => join(base, ...steps.slice(0, index)))),
  ]);
}

async function sync(path: string): Promise<void> {
  const file = await open(path);
  try {
    await file.sync();
  } finally {
    await file.close();
  }
}
