import { cacheOf } from '@postern/stack';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program } from './programs';

// The last file shows that the installation ended, so that one that was cut short is made again.
const SCRIPT = `
  python=$1 prefix=$2 && shift 2
  [ -e "$prefix/installed" ] && exit
  rm -rf "$prefix" && "$python" -m venv "$prefix" && "$prefix/bin/pip" install --quiet --no-compile "$@" &&
    touch "$prefix/installed"`;

/** Gives the path of a program from PyPI, after installing its packages in the user's cache if it is missing. */
export function pythonProgram(name: string, ...packages: [string, ...string[]]): string {
  const prefix = join(cacheOf(process.env), 'python', packages[0].replace(/\W+/g, '-'));
  if (!existsSync(join(prefix, 'installed'))) {
    const python = program('python3', 'python3', 'python3-venv');
    const lock = join(tmpdir(), 'postern-python.lock');
    execFileSync('flock', [lock, 'sh', '-c', SCRIPT, 'sh', python, prefix, ...packages], { stdio: 'pipe' });
  }
  return join(prefix, 'bin', name);
}
