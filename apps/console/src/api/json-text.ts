import { useQuery } from '@tanstack/react-query';
import { open } from './client';
import type { Call } from './types';

// Users' JSON stays text, because parsing would round big integers and reorder keys.

export { elementsOfPages, joinJson, memberOf } from '@postern/domain/raw-json';

export const readText = async <C extends Call>(...call: Parameters<typeof open<C>>): Promise<string> =>
  (await open(...call)).text();

export const useText = (name: Call, id: string) =>
  useQuery({ queryKey: [name, 'text', id], queryFn: ({ signal }) => readText(name, { id, signal }) });

/** Gives the text back, if it is JSON. */
export function checkJson(name: string, text: string): string {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`${name}: is not JSON. ${(error as Error).message}`, { cause: error });
  }
  return text;
}
