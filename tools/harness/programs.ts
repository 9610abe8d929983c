import { cacheOf } from '@postern/stack';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const INSTALL = 'apt-get install --yes --no-install-recommends';

// While policy-rc.d answers 101, Debian's packages start no service.
const SCRIPT = `
  policy=/usr/sbin/policy-rc.d
  if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    printf '#!/bin/sh\\nexit 101\\n' > $policy && chmod +x $policy
  fi
  apt-get update && DEBIAN_FRONTEND=noninteractive ${INSTALL} -o DPkg::Lock::Timeout=120 "$@"`;

/** Gives the path of a program that a test needs, after installing its Debian packages if it is missing. */
export function program(name: string, ...packages: string[]): string {
  const find = () =>
    spawnSync('sh', ['-c', 'PATH=$PATH:/usr/sbin command -v "$0"', name], { encoding: 'utf8' }).stdout.trim();
  if (find()) return find();
  const wanted = packages.length > 0 ? packages : [name];
  // Test files run side by side, so they take turns.
  const command = ['flock', join(tmpdir(), 'postern-apt.lock'), 'sh', '-c', SCRIPT, 'sh', ...wanted];
  const [first = '', ...rest] = process.getuid?.() === 0 ? command : ['sudo', '--non-interactive', ...command];
  try {
    execFileSync(first, rest, { stdio: 'pipe' });
  } catch (cause) {
    throw new Error(`${name} is missing. Run: sudo ${INSTALL} ${wanted.join(' ')}`, { cause });
  }
  return find();
}

// The last file shows that the installation ended, so that one that was cut short is made again.
const CONDA_SCRIPT = `
  [ -e "$1/installed" ] && exit
  rm -rf "$1" && micromamba create --yes --quiet --no-rc --override-channels --channel conda-forge --prefix "$1" "$2" &&
    touch "$1/installed"`;

/** Gives the path of a program from conda-forge, after installing its package in the user's cache if it is missing. */
export function condaProgram(name: string, wanted = name): string {
  const prefix = join(cacheOf(process.env), 'conda', wanted);
  if (!existsSync(join(prefix, 'installed'))) {
    try {
      const lock = join(tmpdir(), 'postern-conda.lock');
      execFileSync('flock', [lock, 'sh', '-c', CONDA_SCRIPT, 'sh', prefix, wanted], { stdio: 'pipe' });
    } catch (cause) {
      const advice = `Install micromamba and run the test again, which then takes ${wanted} from conda-forge.`;
      throw new Error(`${name} is missing. ${advice}`, { cause });
    }
  }
  return join(prefix, 'bin', name);
}
