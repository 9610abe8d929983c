import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program } from './system/programs';
import { ROOT } from './system/service-process';

const vectors = JSON.parse(readFileSync(join(ROOT, 'examples/verifiers/vectors.json'), 'utf8'));

/** Not every language reads JSON unaided, so each runner takes a vector a line and prints true or false. */
const input = vectors
  .map(({ profile, now, secret, body, headers }) => {
    const signature = headers['X-MLND-Signature'] ?? headers['X-SendHQ-Signature'] ?? headers['webhook-signature'];
    const fields = [signature, headers['webhook-id'], headers['webhook-timestamp']];
    return `${[profile, now, secret, Buffer.from(body).toString('base64'), ...fields].join('\t')}\n`;
  })
  .join('');

let folder: string;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'postern-verifiers-'));
  for (const source of ['examples/verifiers', 'test/verifiers'])
    cpSync(join(ROOT, source), folder, { recursive: true });
});
afterAll(() => rmSync(folder, { recursive: true }));

const run = (command: string, ...parameters: string[]) =>
  execFileSync(command, parameters, { cwd: folder, input, encoding: 'utf8', stdio: 'pipe' });
const build = (command: string, ...parameters: string[]) => execFileSync(command, parameters, { cwd: folder });

const LANGUAGES = {
  JavaScript: () => run(process.execPath, 'run.mjs'),
  Python: () => run(program('python3'), 'run.py'),
  Ruby: () => run(program('ruby'), 'run.rb'),
  PHP: () => run(program('php', 'php-cli'), 'run.php'),
  Go: () => run(program('go', 'golang-go'), 'run', './go'),
  Java() {
    build(program('javac', 'default-jdk-headless'), 'Run.java', 'Verify.java');
    return run(program('java', 'default-jdk-headless'), 'Run');
  },
  'C#'() {
    build(program('mcs', 'mono-mcs'), '-out:run.exe', 'Run.cs', 'Verify.cs');
    return run(program('mono', 'mono-runtime'), 'run.exe');
  },
  Rust() {
    // Debian's copies of the crates, so that the build needs no network.
    const registry = '/usr/share/cargo/registry';
    const crates = ['data-encoding', 'hmac', 'sha2', 'subtle'].map((crate) => `librust-${crate}-dev`);
    if (!crates.every((crate) => existsSync(`/usr/share/doc/${crate}`))) program('crates-for-rust', ...crates);
    const source = ['source.crates-io.replace-with="debian"', `source.debian.directory="${registry}"`];
    build(program('cargo'), 'build', '--offline', '--quiet', ...source.flatMap((line) => ['--config', line]));
    return run('target/debug/run');
  },
};

test.each(Object.keys(LANGUAGES))(
  'the %s verifier gives the right verdict on every vector',
  (language) => {
    const verdicts = LANGUAGES[language]().toLowerCase().split('\n');
    const labelled = (verdictOf) => vectors.map((it, index) => `${it.profile}, ${it.name}: ${verdictOf(it, index)}`);
    expect(labelled((_, index) => verdicts[index])).toEqual(labelled(({ valid }) => valid));
  },
  300_000,
);

test('the vectors cover each kind of request under each profile', () => {
  const kindsOf = (profile) => [...new Set(vectors.filter((it) => it.profile === profile).map((it) => it.kind))].sort();
  expect(kindsOf('mailland')).toEqual(['good', 'malformed', 'rotated', 'stale', 'tampered']);
  expect(kindsOf('standard')).toEqual(kindsOf('mailland'));
  expect(kindsOf('sendhq')).toEqual(['good', 'malformed', 'rotated', 'tampered']);
});
