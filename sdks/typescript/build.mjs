// Builds the package from libs/sdk, with the tools that `npm ci` installs at the top of the repository.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

const root = join(import.meta.dirname, '../..');
const dist = join(import.meta.dirname, 'dist');
const source = (path) => join(root, 'libs/sdk', path);
const input = source('src/index.ts');

rmSync(dist, { recursive: true, force: true });

// Node loads node.cjs for `import` too, so that a program never has two copies. node.mjs is for bundlers.
await build({ input, platform: 'node', output: { file: join(dist, 'node.cjs'), format: 'cjs' } });
await build({ input, platform: 'node', output: { file: join(dist, 'node.mjs') } });

const licence = readFileSync(join(root, 'node_modules/@noble/hashes/LICENSE'), 'utf8');
await build({
  input,
  platform: 'browser',
  resolve: { alias: { '../runtime/node': source('src/runtime/web.ts') } },
  output: { file: join(dist, 'web.mjs'), postBanner: `/*! Includes parts of @noble/hashes.\n\n${licence}*/` },
});

const types = ['-p', source('tsconfig.types.json'), '--rootDir', source('src'), '--outDir', join(dist, 'types')];
execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), ...types], { stdio: 'inherit' });
