import type { ServerId } from '@postern/stack';
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';

/** A disk in memory under each server, so that one can be filled without harm. It needs root on Linux. */
export class Disks {
  private readonly mounted = new Set<string>();

  constructor(private readonly home: string) {}

  mount(id: ServerId): void {
    const folder = join(this.home, id);
    mkdirSync(folder);
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=512m,mode=755', 'tmpfs', folder]);
    this.mounted.add(folder);
  }

  /** Gives the way to free the space again. */
  fill(id: ServerId): () => void {
    const folder = join(this.home, id);
    if (!this.mounted.has(folder)) throw new Error(`${id} has no disk of its own`);
    const { bavail, bsize } = statfsSync(folder);
    const ballast = join(folder, 'ballast');
    // The server writes on meanwhile, and takes up what is left over.
    execFileSync('fallocate', ['-l', String(bavail * bsize - 256 * 1024), ballast]);
    return () => rmSync(ballast);
  }

  unmount(): void {
    for (const folder of this.mounted) execFileSync('umount', ['--lazy', folder]);
    this.mounted.clear();
  }
}
