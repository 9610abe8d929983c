import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { Failure } from './failure';

const CAUSES: Record<string, string | undefined> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

export const nameOf = (file: string): string => (file === '-' ? 'standard input' : file);

/** The bytes of a file, or of standard input for `-`. */
export async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>;
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Failure(`Cannot read ${nameOf(file)}: ${CAUSES[code] ?? message}.`);
  }
}

/** The JSON in a file. It stays text, because parsing would round big integers. */
export async function jsonIn(file: string, noun: string): Promise<string> {
  const json = await text(chunksOf(file));
  try {
    JSON.parse(json);
  } catch {
    throw new Failure(`The ${noun} in ${nameOf(file)} is not JSON.`);
  }
  return json;
}
