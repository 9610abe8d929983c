import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addressOf } from './webhook-address';

const folder = mkdtempSync(join(tmpdir(), 'postern-cli-'));
const file = join(folder, 'destination.json');
afterAll(() => rmSync(folder, { recursive: true }));

test('a webhook is given a URL, the word poll or a file, and only one of them', async () => {
  writeFileSync(file, '{"type": "kafka"}');
  expect(await addressOf('https://a.test/hook')).toEqual({ url: 'https://a.test/hook' });
  expect(await addressOf('poll')).toEqual({ destination: { type: 'poll' } });
  expect(await addressOf(undefined, file)).toEqual({ destination: { type: 'kafka' } });
  await expect(addressOf()).rejects.toThrow('Give one of');
  await expect(addressOf('poll', file)).rejects.toThrow('Give one of');
});

test('a file that is not JSON is refused without quoting it, since it may hold a password', async () => {
  writeFileSync(file, '{"password": secret}');
  await expect(addressOf(undefined, file)).rejects.toThrow(/^The destination in \S+ is not JSON\.$/);
});
