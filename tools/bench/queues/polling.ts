import { Pool as Postgres } from 'pg';
import { Pool } from 'undici';
import type { Place, Queue } from './queue';

/** With `IN`, the planner may choose a join that is very slow, if it last saw the table empty. */
const TAKE = `
  DELETE FROM bench_queue WHERE id = ANY(ARRAY(SELECT id FROM bench_queue ORDER BY id LIMIT 100 FOR UPDATE SKIP LOCKED))
  RETURNING body`;

/** The server behind polling is Postgres, so the bare client is a table that is used as a queue. */
async function tableAsQueue({ rig, receive, onEnd }: Place) {
  const pool = new Postgres({ connectionString: rig.env.POSTERN_DATABASE_URL, max: 10 });
  await pool.query('CREATE TABLE bench_queue (id bigserial PRIMARY KEY, body text)');
  onEnd(() => pool.query('DROP TABLE bench_queue').finally(() => pool.end()));
  const ending = new AbortController();
  const reading = (async () => {
    const client = await pool.connect();
    while (!ending.signal.aborted) {
      const { rows } = await client.query<{ body: string }>(TAKE);
      for (const { body } of rows) receive(body);
      if (rows.length < 100) await client.query('SELECT pg_sleep(0.01)');
    }
    client.release();
  })();
  onEnd(() => (ending.abort(), reading));
  return (body: string) => pool.query({ name: 'add', text: 'INSERT INTO bench_queue (body) VALUES ($1)' }, [body]);
}

/** Each webhook has one poller, which acknowledges each answer before it polls again. */
export const polling: Queue = {
  name: 'Polling',
  inputs: 100_000,
  open(place) {
    const admin = new Pool(place.rig.process('admin').url);
    place.onEnd(() => admin.destroy());
    async function pollUntilRefused({ id, poll_token }: { id: string; poll_token: string }): Promise<never> {
      const headers = { authorization: `Bearer ${poll_token}`, 'content-type': 'application/json' };
      const post = async (call: string, input: object) => {
        const path = `/v1/webhooks/${id}/${call}`;
        const { statusCode, body } = await admin.request({
          method: 'POST',
          path,
          headers,
          body: JSON.stringify(input),
        });
        const answer = (await body.json()) as { data?: { delivery_id: string; body: string }[] };
        if (statusCode === 401 || statusCode === 404) throw new Error('The webhook is gone.');
        return answer.data ?? [];
      };
      for (;;) {
        const messages = await post('poll', { wait_seconds: 20 });
        for (const { body } of messages) place.receive(body);
        if (messages.length > 0) await post('ack', { delivery_ids: messages.map(({ delivery_id }) => delivery_id) });
      }
    }
    return Promise.resolve({
      destination: { type: 'poll' },
      // A poller that ends early shows as missing deliveries.
      attach: (webhook) => void pollUntilRefused(webhook).catch(() => undefined),
      bareClient: () => tableAsQueue(place),
    });
  },
};
