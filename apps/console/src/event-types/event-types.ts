import { useQuery } from '@tanstack/react-query';
import { elementsOfPages, memberOf, readText } from '../api/json-text';
import { everyPage, LOOKUP_MS, PAGE_ROWS } from '../api/queries';
import type { Answer } from '../api/types';

/** `example` and `schema` are JSON text, as the operator wrote it. */
export interface EventType {
  name: string;
  description: string;
  example?: string;
  schema?: string;
}

export function readEventType(json: string): EventType {
  const { name, description, example, schema } = JSON.parse(json) as Answer<'GET /v1/event-types/{name}'>;
  return {
    name,
    description,
    example: example ? memberOf(json, 'example') : undefined,
    schema: schema ? memberOf(json, 'schema') : undefined,
  };
}

async function readCatalogue({ signal }: { signal: AbortSignal }): Promise<EventType[]> {
  const types: EventType[] = [];
  const readPage = (cursor?: string) =>
    readText('GET /v1/event-types', { query: { limit: PAGE_ROWS, cursor }, signal });
  for await (const json of elementsOfPages(readPage)) types.push(readEventType(json));
  return types.sort((a, b) => a.name.localeCompare(b.name));
}

/** The whole catalogue, by name. */
export const useEventTypes = (refreshMs = LOOKUP_MS) =>
  useQuery({ queryKey: ['catalogue'], queryFn: readCatalogue, refetchInterval: everyPage(refreshMs) });
