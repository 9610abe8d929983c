const { createHash } = require('node:crypto');
const { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const SOURCE_FOLDERS = ['apps', 'libs', 'examples', 'tools'];
const SETTINGS = ['nest-cli.json', 'package.json', 'package-lock.json', 'tsconfig.json'];
const STAMP = 'dist/.stamp';

function filesIn(root, folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((entry) => (entry.isDirectory() ? filesIn(root, join(folder, entry.name)) : [join(folder, entry.name)]));
}

function hashOf(root, files) {
  const hash = createHash('sha256');
  for (const file of files.sort()) hash.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest('hex');
}

const sourcesIn = (root) => SOURCE_FOLDERS.flatMap((folder) => filesIn(root, folder));
const outputsIn = (root) => SOURCE_FOLDERS.flatMap((folder) => filesIn(root, join('dist', folder)));
const sourceHash = (root) =>
  hashOf(root, [...SETTINGS, ...sourcesIn(root).filter((file) => !/\.spec\.ts$/.test(file))]);
// The output counts too: nothing syncs it, so a power cut can leave the stamp whole and a compiled file empty.
const outputHash = (root) =>
  hashOf(
    root,
    outputsIn(root).filter((file) => file.endsWith('.js')),
  );

function buildIsCurrent(root) {
  const stamp = join(root, STAMP);
  return existsSync(stamp) && readFileSync(stamp, 'utf8') === `${sourceHash(root)} ${outputHash(root)}`;
}

/** Compiles over the old output and then removes what has no source, so a running Postern never finds dist/ empty. */
async function build(root, run) {
  console.error('Building Postern');
  const sources = sourceHash(root);
  rmSync(join(root, STAMP), { force: true });
  await run('The build', process.execPath, ['node_modules/@nestjs/cli/bin/nest.js', 'build']);
  for (const output of outputsIn(root)) {
    const stem = /^dist\/(.*)\.js(\.map)?$/.exec(output)?.[1];
    if (stem && !existsSync(join(root, `${stem}.ts`))) rmSync(join(root, output));
  }
  writeFileSync(join(root, STAMP), `${sources} ${outputHash(root)}`);
}

module.exports = { buildIsCurrent, build };
