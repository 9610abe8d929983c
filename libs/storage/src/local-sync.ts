import { open } from 'node:fs/promises';
import { join } from 'node:path';

/** The local S3 server does not fsync, so an object's file, and each folder that leads to it, is synced from here. */
export async function syncObject(base: string, path: string): Promise<void> {
  const steps = path.split('/');
  await Promise.all([base, ...steps.map((_, index) => join(base, ...steps.slice(0, index + 1)))].map(sync));
}

async function sync(path: string): Promise<void> {
  const file = await open(path);
  try {
    await file.sync();
  } finally {
    await file.close();
  }
}
