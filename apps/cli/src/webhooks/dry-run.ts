import { dataOf, memberOf } from '@postern/domain';
import { connect, type GlobalOptions } from '../connection';
import { jsonLine, note, say } from '../terminal/output';

/** The event and the result stay text throughout, because parsing would round big integers. */
export async function dryRun(
  id: string,
  options: GlobalOptions & { filter?: string; transform?: string },
): Promise<void> {
  const { client } = connect(options);
  const { filter = '', transform = '' } = options;
  const event = await (await client.open('GET /v1/events/{id}', { params: { id } })).text();
  const expressions = `"filter":${JSON.stringify(filter)},"transform":${JSON.stringify(transform)}`;
  const json = `{${expressions},"event_type":${memberOf(event, 'event_type')},"data":${dataOf(event)}}`;
  const result = jsonLine(await (await client.open('POST /v1/webhooks/dry-run', { json })).text());
  if (options.json) say(result);
  else if (memberOf(result, 'matches') === 'true') say(memberOf(result, 'body'));
  else note('The filter does not match, so the event would not be delivered.');
}
