import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** Each file's content, by its path from the top of the repository. */
export type Generated = Record<string, string>;

const load = createRequire(__filename);
export const ROOT = dirname(load.resolve('postern/package.json'));

/** Runs every file in this folder that exports `generate`. */
export async function generateAll(): Promise<Generated> {
  const files: Generated = {};
  for (const source of readdirSync(join(ROOT, 'tools/generate'))) {
    const name = /^([\w-]+)\.ts$/.exec(source)?.[1];
    if (!name) continue;
    const { generate } = load(`./${name}`) as { generate?: () => Promise<Generated> };
    Object.assign(files, await generate?.());
  }
  return files;
}

async function writeAll(): Promise<void> {
  for (const [path, content] of Object.entries(await generateAll())) {
    mkdirSync(dirname(join(ROOT, path)), { recursive: true });
    writeFileSync(join(ROOT, path), content);
    console.log(path);
  }
}

if (require.main === module) void writeAll();
