// npm's `prepare` step. An install from git runs it, but not `prepack`, which builds the package. An install in a
// checkout runs it too, and there it must do nothing, because bin/prepare.js may be the one that is installing.
const { execSync } = require('node:child_process');
const { realpathSync } = require('node:fs');
const { dirname } = require('node:path');

const root = dirname(__dirname);
const isDependency = realpathSync(process.env.npm_config_local_prefix ?? root) !== root;
if (isDependency) execSync('npm run prepack', { cwd: root, stdio: ['ignore', 2, 2] });
