import type { Item } from '@postern/sdk';
import { parseUrl } from '../connection';
import { Failure } from '../failure';
import { jsonIn } from '../input';

type Destination = NonNullable<Item<'GET /v1/webhooks'>['destination']>;

/** A destination comes from a file, because any user of the machine can see a password on a command line. */
export async function addressOf(typed?: string, file?: string): Promise<{ url?: string; destination?: Destination }> {
  if (typed === 'poll' && file === undefined) return { destination: { type: 'poll' } };
  if (typed !== undefined && file === undefined) return { url: parseUrl(typed, 'The address').href };
  if (typed !== undefined || file === undefined)
    throw new Failure('Give one of a URL, the word poll, or --destination.');
  return { destination: JSON.parse(await jsonIn(file, 'destination')) as Destination };
}
