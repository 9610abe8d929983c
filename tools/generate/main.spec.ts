import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateAll, ROOT } from './main';

test('every generated file is as `npm run generate` would write it', async () => {
  const files = await generateAll();
  expect(Object.keys(files)).toContain('docs/settings.md');
  const committed = Object.keys(files).map((path) => [path, readFileSync(join(ROOT, path), 'utf8')]);
  expect(Object.fromEntries(committed)).toEqual(files);
});
