import { elementsOfPages, joinJson, memberOf } from '@postern/domain';
import type { Item } from '@postern/sdk';
import { connect, type GlobalOptions } from '../connection';
import { jsonIn } from '../input';
import { type ListOptions, printList } from '../terminal/listing';
import { columns, jsonLine, oneLine, report, say } from '../terminal/output';

// Examples and schemas stay text throughout, because parsing would round big integers.

const api = (options: GlobalOptions) => connect(options).client;
const parse = (json: string) => JSON.parse(json) as Item<'GET /v1/event-types'>;

export function listEventTypes(options: GlobalOptions & ListOptions): Promise<void> {
  const client = api(options);
  return printList(
    elementsOfPages(async (cursor) =>
      (await client.open('GET /v1/event-types', { query: { limit: 250, cursor } })).text(),
    ),
    { ...options, jsonOf: jsonLine },
    { NAME: (json) => parse(json).name, DESCRIPTION: (json) => oneLine(parse(json).description, 80) },
    'The catalogue is empty. See `postern event-types put --help`.',
  );
}

export async function showEventType(name: string, options: GlobalOptions): Promise<void> {
  const json = jsonLine(await (await api(options).open('GET /v1/event-types/{name}', { params: { name } })).text());
  const facts = [
    ['Description', oneLine(parse(json).description, Infinity)],
    ['Example', memberOf(json, 'example')],
    ['Schema', memberOf(json, 'schema')],
  ];
  say(...(options.json ? [json] : columns(facts.filter(([, value]) => value !== 'null'))));
}

export async function putEventType(
  name: string,
  options: GlobalOptions & { description: string; example?: string; schema?: string },
): Promise<void> {
  const read = async (part: 'example' | 'schema') =>
    options[part] === undefined ? 'null' : jsonIn(options[part], part);
  const json = joinJson(
    { description: options.description },
    { example: await read('example'), schema: await read('schema') },
  );
  const response = await api(options).open('PUT /v1/event-types/{name}', { params: { name }, json });
  const saved = jsonLine(await response.text());
  say(options.json ? saved : `${response.status === 201 ? 'Added' : 'Replaced'} ${name}`);
}

export async function deleteEventType(name: string, options: GlobalOptions): Promise<void> {
  await api(options).request('DELETE /v1/event-types/{name}', { params: { name } });
  report(options, { name, deleted: true }, `Deleted ${name}`);
}
