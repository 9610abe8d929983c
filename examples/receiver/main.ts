// A receiver that opens one ticket for each email, however often the email is delivered.
import { createServer } from 'node:http';
import { Pool } from 'pg';
import { expressWebhook, Inbox } from 'postern/sdk';

async function main(): Promise<void> {
  const pool = new Pool({ connectionString: process.env.DATABASE_URL }).on('error', console.error);
  const inbox = new Inbox(pool, { skipReplays: true });
  await inbox.migrate();
  await pool.query('CREATE TABLE IF NOT EXISTS tickets (email_id text, sender text, subject text)');

  // Answering takes one insert. The work comes afterwards, so it cannot time the webhook out.
  const server = createServer(expressWebhook({ secret: process.env.WEBHOOK_SECRET }, inbox.record));
  server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => console.log('Listening'));

  const worker = inbox.work(async (event, { sql }) => {
    if (event.event !== 'inbound.received') return;
    const { id, headers } = event.data.email;
    // This commits together with the job's end, or not at all.
    await sql.query('INSERT INTO tickets VALUES ($1, $2, $3)', [id, headers.from?.address, headers.subject]);
  });
  setInterval(() => void inbox.prune().catch(console.error), 3_600_000).unref();

  process.once('SIGTERM', () => server.close(() => void worker.stop().then(() => pool.end())));
}

void main();
