import { useQuery } from '@tanstack/react-query';
import { elementsOf, memberOf, readText } from '../api/json-text';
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
  let cursor: string | undefined;
  do {
    const page = await readText('GET /v1/event-types', { query: { limit: 250, cursor }, signal });
    types.push(...elementsOf(memberOf(page, 'data')).map(readEventType));
    cursor = (JSON.parse(memberOf(page, 'next_cursor')) as string | null) ?? undefined;
  } while (cursor);
  return types.sort((a, b) => a.name.localeCompare(b.name));
}

/** The whole catalogue, by name. */
export const useEventTypes = () => useQuery({ queryKey: ['catalogue'], queryFn: readCatalogue });
