import { ancestorsOf, continues, DAY, firstThreadId, folded, type StoredEmail, topicOf } from '@postern/domain';
import type { Database } from '../../database';
import { type EmailQuery, searchEmails } from './search';

export type ThreadedEmail = Pick<StoredEmail, 'tenant_id' | 'id' | 'received_at' | 'email'> & {
  thread_id?: string | null;
};

const MAX_STEPS = 200;
/** How far back a subject can tie a reply to an earlier email. */
const TOPIC_LIFETIME_MS = 30 * DAY;
const TOPIC_CANDIDATES = 20;

/** The index holds only the start of a Message-ID, since an entry's size is limited. */
const ANCESTOR = `
  SELECT found.* FROM unnest($2::text[]) WITH ORDINALITY AS wanted (message_id, place), LATERAL (
    SELECT tenant_id, id, received_at, email, thread_id FROM emails
    WHERE tenant_id = $1 AND left(search_message_id, 200) = left(wanted.message_id, 200)
      AND search_message_id = wanted.message_id AND id <> ALL($3)
    ORDER BY received_at LIMIT 1
  ) AS found ORDER BY thread_id IS NULL, place LIMIT 1`;

const SAVE = `
  WITH saved AS (
    UPDATE emails SET thread_id = coalesce(thread_id, $3) WHERE tenant_id = $1 AND id = $2 AND erasure IS NULL
    RETURNING thread_id
  ) SELECT thread_id FROM saved`;

/** A reply's thread is worked out when it is first asked for, and saved, so that it outlasts the earlier emails. */
export async function threadIdOf(database: Database, row: ThreadedEmail, visited: string[] = []): Promise<string> {
  const { tenant_id, id, email, thread_id } = row;
  if (thread_id) return thread_id;
  const ancestors = ancestorsOf(email);
  if (ancestors.length === 0 || visited.length >= MAX_STEPS) return firstThreadId(tenant_id, email);

  const path = [...visited, id];
  const [named] = await database.query<ThreadedEmail>(ANCESTOR, [tenant_id, ancestors, path]);
  const earlier = named ?? (await findByTopic(database, row, path));
  const found = earlier ? await threadIdOf(database, earlier, path) : firstThreadId(tenant_id, email);
  const [saved] = await database.query<{ thread_id: string }>(SAVE, [tenant_id, id, found]);
  return saved?.thread_id ?? found;
}

/** A reply without References names only the tenant's own answer, which was sent elsewhere and is not stored here. */
async function findByTopic(database: Database, row: ThreadedEmail, path: string[]): Promise<ThreadedEmail | undefined> {
  const { tenant_id, received_at, email } = row;
  const { from, references } = email.headers;
  const subject = topicOf(email);
  if (references || !from || !subject) return undefined;
  const query: EmailQuery = {
    subject,
    q: folded(from.address),
    since: new Date(received_at.getTime() - TOPIC_LIFETIME_MS),
    until: new Date(received_at.getTime() + 1),
    // The email itself is found too.
    limit: TOPIC_CANDIDATES + 1,
  };
  for (;;) {
    const { rows, limit } = await searchEmails(database, tenant_id, query);
    const page = rows.slice(0, limit);
    const found = page.find((candidate) => !path.includes(candidate.id) && continues(email, candidate.email));
    const last = page.at(-1);
    query.limit -= limit;
    if (found || !last || rows.length === limit || query.limit === 0) return found;
    // Large emails cut the page short.
    query.cursor = { at: last.received_at, id: last.id };
  }
}
