const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const packagesIn = (file) => JSON.parse(readFileSync(file, 'utf8')).packages;

/** Whether all that the lock file names is installed, going by the list that npm writes as an install's last step. */
function packagesMatch(root) {
  const list = join(root, 'node_modules', '.package-lock.json');
  if (!existsSync(list)) return false;
  const installed = packagesIn(list);
  return Object.entries(packagesIn(join(root, 'package-lock.json'))).every(([path, wanted]) => {
    // An optional package may be for another platform.
    if (!installed[path]) return path === '' || wanted.optional;
    return installed[path].version === wanted.version;
  });
}

async function installPackages(run) {
  console.error('Installing npm packages');
  // The build needs the development packages, which NODE_ENV=production would leave out.
  await run('npm ci', 'npm', ['ci', '--include=dev']);
}

module.exports = { packagesMatch, installPackages };
