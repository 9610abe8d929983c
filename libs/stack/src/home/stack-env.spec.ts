import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { formatEnv, readStackEnv, writeStackEnv } from './stack-env';

const home = mkdtempSync(join(tmpdir(), 'postern-env-'));
afterAll(() => rmSync(home, { recursive: true }));

const textOf = (characters: string) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 12 });

test('a shell, node --env-file and the reader all get back what was written', () => {
  const plain = 'an0 \t#=&;~*(|é/:+!';
  const values = fc.sample(fc.oneof(textOf(`${plain}"$\`\\`), textOf(`${plain}'`)), { seed: 1, numRuns: 500 });
  const settings = Object.fromEntries(values.map((value, index) => [`V${index}`, value]));
  writeStackEnv(home, settings);

  const print = ['-p', 'JSON.stringify(process.env)'];
  const run = (program, args) => JSON.parse(execFileSync(program, args, { cwd: home, encoding: 'utf8' }));
  expect(run('sh', ['-c', 'set -a; . ./stack.env; exec "$@"', 'sh', process.execPath, ...print])).toMatchObject(
    settings,
  );
  expect(run(process.execPath, ['--env-file=stack.env', ...print])).toMatchObject(settings);
  expect(readStackEnv({ POSTERN_HOME: home })).toEqual(settings);
});

test.each(["it's $HOME", 'two\nlines'])('%j, which they would read differently, is refused by name', (value) => {
  expect(() => formatEnv({ POSTERN_ADMIN_KEY: value })).toThrow('POSTERN_ADMIN_KEY cannot go in stack.env');
});

test('a home that never ran has no settings', () => {
  expect(readStackEnv({ POSTERN_HOME: join(home, 'new') })).toEqual({});
});
