// Bundles a script with the packages of the current folder, as a deployment does, and runs it in Vercel's Edge Runtime.
import { EdgeVM } from '@edge-runtime/vm';
import assert from 'node:assert';
import { writeFileSync } from 'node:fs';
import { build } from 'rolldown';

writeFileSync('edge.js', process.argv[2]);
const { output } = await build({ input: 'edge.js', platform: 'browser', write: false, output: { format: 'iife' } });
const runtime = new EdgeVM();
assert.equal(
  runtime.evaluate('[typeof Buffer, typeof process, typeof require].join()'),
  'undefined,undefined,undefined',
);
runtime.evaluate(output[0].code);
