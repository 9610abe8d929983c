import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../system/service-process';

const shell = (cwd: string, script: string, ...parameters: string[]) =>
  promisify(execFile)('bash', ['-e', '-o', 'pipefail', '-c', script, 'bash', ...parameters], { cwd });

/** Builds and packs `@postern/sdk`, and installs that file in an empty project, with no registry. */
export async function installSdk(project: string) {
  await shell(ROOT, 'npm pack --silent --pack-destination "$1" ./sdks/typescript', project);
  const [pack] = readdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await shell(project, 'npm install --offline --no-audit --no-fund "./$1"', pack);
}

/**
 * Packs `postern`, and unpacks it in `folder`. npm takes a minute to go through the 27,000 files of the dependencies.
 * So it packs a copy in which a dependency has only its manifests, ignore files and native code. Those are what
 * decide whether it is bundled, and what the tests look for.
 */
export async function unpackPostern(folder: string) {
  const copy = mkdtempSync(join(tmpdir(), 'postern-pack-'));
  const kept = `! -path './node_modules/*' -o -name package.json -o -name '.*ignore' -o -name '*.node'`;
  const files = `find . \\( -path ./.git -o -path ./.postern \\) -prune -o -type f \\( ${kept} \\) -print0`;
  mkdirSync(folder, { recursive: true });
  try {
    await shell(ROOT, `npm run --silent prepack; ${files} | tar -c --null -T - | tar -x -C "$1"`, copy);
    await shell(copy, 'mkdir .postern; touch .postern/stack.env .env; npm pack --silent --ignore-scripts');
    await shell(copy, 'tar -xf postern-*.tgz --strip-components=1 -C "$1"', folder);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
