// npm's `prepare` step: builds for `npm pack`, and for an install from git. npm also runs that step after an install in
// a checkout, where it must do nothing, because bin/prepare.js may be the one that is installing.
const { realpathSync } = require('node:fs');
const { dirname } = require('node:path');
const { prepare, fail } = require('./prepare');

const { npm_command: command, npm_config_local_prefix: project = '.' } = process.env;
if (['pack', 'publish'].includes(command) || realpathSync(project) !== dirname(__dirname)) prepare().catch(fail);
