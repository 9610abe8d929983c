#!/usr/bin/env -S node --max-semi-space-size=32 --v8-pool-size=1
const { prepare, fail } = require('./prepare');

prepare().then(() => require('../dist/apps/cli/src/main.js'), fail);
