import type { Item } from '@postern/sdk';
import { text } from 'node:stream/consumers';
import { connect, type GlobalOptions } from '../connection';
import { jsonIn } from '../input';
import { type ListOptions, printList } from '../terminal/listing';
import { report } from '../terminal/output';

type Bucket = NonNullable<Item<'GET /v1/sources'>['bucket']> & Record<'access_key_id' | 'secret_access_key', string>;

const api = (options: GlobalOptions) => connect(options).client;

export function listSources(options: GlobalOptions & ListOptions): Promise<void> {
  return printList(
    api(options).list('GET /v1/sources'),
    options,
    { ID: (it) => it.id, PROVIDER: (it) => it.provider, URL: (it) => it.url, NAME: (it) => it.name },
    'There are no sources. See `postern sources create --help`.',
  );
}

export async function createSource(
  provider: Item<'GET /v1/sources'>['provider'],
  options: GlobalOptions & { name?: string; topicArn?: string; bucket?: string; trustSpfHeader?: boolean },
): Promise<void> {
  const body = {
    provider,
    name: options.name ?? provider,
    topic_arn: options.topicArn,
    bucket: options.bucket === undefined ? undefined : (JSON.parse(await jsonIn(options.bucket, 'bucket')) as Bucket),
    trust_spf_header: options.trustSpfHeader,
  };
  const source = await api(options).request('POST /v1/sources', { body });
  const lines = [
    `Created source ${source.id}`,
    `Have the provider post to ${source.url}`,
    source.mail_url && `Have it post mail to ${source.mail_url}`,
    source.password && `Its password, shown this once: ${source.password}`,
  ];
  report(options, source, ...lines.filter((line) => line !== undefined));
}

/** From standard input, so that the secret is in neither the shell's history nor the list of processes. */
export async function setSecret(id: string, options: GlobalOptions): Promise<void> {
  if (process.stdin.isTTY) process.stderr.write('Paste the secret, then press Enter and Ctrl-D.\n');
  const body = { secret: await text(process.stdin) };
  const source = await api(options).request('PATCH /v1/sources/{id}', { params: { id }, body });
  report(options, source, `Set the secret of ${id}`);
}

export function listRequests(id: string, options: GlobalOptions): Promise<void> {
  return printList(
    api(options).list('GET /v1/sources/{id}/requests', { params: { id } }),
    { ...options, limit: 100 },
    {
      TIME: (it) => it.received_at,
      RESULT: (it) => (it.accepted ? 'accepted' : 'refused'),
      EVENTS: (it) => it.event_count,
      EMAIL: (it) => it.email_id,
      DETAIL: (it) => it.detail ?? it.problems.join(' '),
    },
    'The source has had no request yet.',
  );
}
