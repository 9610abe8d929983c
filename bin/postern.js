#!/usr/bin/env node
const { prepare, fail } = require('./prepare');

prepare().then(() => require('../dist/apps/cli/src/main.js'), fail);
