import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './service-process';

/** The fenced blocks of one language on a page, such as docs/cli.md. */
export function codeIn(page: string, language: string): string[] {
  const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return [...blocks].filter((block) => block[1] === language).map((block) => block[2]);
}
