import { dataOf, joinJson, memberOf } from '@postern/domain';
import type { Answer } from '@postern/sdk';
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
  const { event_type, event_id, occurred_at } = JSON.parse(event) as Answer<'GET /v1/events/{id}'>;
  const json = joinJson({ filter, transform, event_type, event_id, occurred_at }, { data: dataOf(event) });
  const result = jsonLine(await (await client.open('POST /v1/webhooks/dry-run', { json })).text());
  if (options.json) say(result);
  else if (memberOf(result, 'matches') === 'true') say(memberOf(result, 'body'));
  else note('The filter does not match, so the event would not be delivered.');
}
