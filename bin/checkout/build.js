const { createHash } = require('node:crypto');
const { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join, sep } = require('node:path');

const SOURCE_FOLDERS = ['apps', 'libs', 'examples', 'tools'];
const CONSOLE = join('apps', 'console');
const CONSOLE_IMPORTS = ['client', 'json', 'runtime'].map((folder) => join('libs', 'sdk', 'src', folder));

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

const sourcesIn = (root, folders) =>
  folders.flatMap((folder) => filesIn(root, folder)).filter((file) => !/\.spec\.ts$/.test(file));
const compiledIn = (root) => SOURCE_FOLDERS.flatMap((folder) => filesIn(root, join('dist', folder)));

/** A part's stamp file holds the hashes of its sources and outputs. The part is built only when these have changed. */
const PARTS = [
  {
    name: 'Postern',
    stamp: 'dist/.stamp',
    sources: (root) => [
      ...['nest-cli.json', 'package.json', 'package-lock.json', 'tsconfig.json'],
      ...sourcesIn(root, SOURCE_FOLDERS).filter((file) => !file.startsWith(CONSOLE + sep)),
    ],
    outputs: (root) => compiledIn(root).filter((file) => file.endsWith('.js')),
    /** Compiles over the old output and then removes what has no source, so a running Postern never finds dist/ empty. */
    async make(root, node) {
      await node('node_modules/@nestjs/cli/bin/nest.js', 'build');
      for (const output of compiledIn(root)) {
        const stem = /^dist\/(.*)\.js(\.map)?$/.exec(output)?.[1];
        if (stem && !existsSync(join(root, `${stem}.ts`))) rmSync(join(root, output));
      }
    },
  },
  {
    name: 'the console',
    stamp: 'dist/.console-stamp',
    sources: (root) => [
      'package-lock.json',
      'libs/domain/src/events/raw-json.ts',
      ...sourcesIn(root, [CONSOLE, ...CONSOLE_IMPORTS]).filter((file) => !file.endsWith('api.generated.ts')),
    ],
    outputs: (root) => filesIn(root, 'dist/console'),
    make: (_root, node) => node('node_modules/vite/bin/vite.js', 'build', CONSOLE, '--logLevel', 'warn'),
  },
];

// The output counts too: nothing syncs it, so a power cut can leave the stamp whole and a compiled file empty.
function isCurrent(root, { stamp, sources, outputs }) {
  if (!existsSync(join(root, stamp))) return false;
  return readFileSync(join(root, stamp), 'utf8') === `${hashOf(root, sources(root))} ${hashOf(root, outputs(root))}`;
}

const buildIsCurrent = (root) => PARTS.every((part) => isCurrent(root, part));

async function build(root, run) {
  for (const { name, stamp, sources, outputs, make } of PARTS.filter((part) => !isCurrent(root, part))) {
    console.error(`Building ${name}`);
    const before = hashOf(root, sources(root));
    rmSync(join(root, stamp), { force: true });
    await make(root, (...args) => run('The build', process.execPath, args));
    writeFileSync(join(root, stamp), `${before} ${hashOf(root, outputs(root))}`);
  }
}

module.exports = { buildIsCurrent, build };
