#!/usr/bin/env -S MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=4194304 node --max-semi-space-size=32 --v8-pool-size=1
const { prepare, fail } = require('./prepare');

prepare().then(() => require('../dist/apps/cli/src/main.js'), fail);
