import { emailSchema } from '@postern/domain';
import fc from 'fast-check';
import { connect } from 'node:net';
import pLimit from 'p-limit';
import { damagedMessages, emptyIn, unstorableIn } from './mail/mutations';
import { SmtpClient } from './smtp/conversation';
import { EMAILS, ROUTES, type Tenant } from './system/client';
import { usePostern } from './system/postern';

// For a longer search: DAMAGED_SEED=7 DAMAGED_MESSAGES=3000 npx jest test/damaged-mail
const seed = Number(process.env.DAMAGED_SEED ?? 5);
const numRuns = Number(process.env.DAMAGED_MESSAGES ?? 200);
const TIMEOUT_MS = 120_000 + 200 * numRuns;
/** Takes a message past the size that rides in a Kafka record. */
const PADDING = 'A line that only makes the message large.\r\n'.repeat(7000);

const postern = usePostern();
const limit = pLimit(8);
const bytesOf = async (response: Promise<Response>) => Buffer.from(await (await response).arrayBuffer());

interface Submission {
  raw: Buffer;
  from: string;
  to: string;
}

/** Unlike a mail library, it mends nothing. */
async function overSmtp({ raw, from, to }: Submission): Promise<string | undefined> {
  const client = new SmtpClient(connect(Number(postern.env.POSTERN_SMTP_PORT), '127.0.0.1'));
  await client.reply();
  client.socket.write(`EHLO mx.sender.test\r\nMAIL FROM:<${from}> SMTPUTF8\r\nRCPT TO:<${to}>\r\nDATA\r\n`);
  expect(await client.codes(4)).toBe('250 250 250 354');
  // A dot that begins a line is doubled. After a bare LF, only the first of two is taken for that.
  client.socket.write(raw.toString('latin1').replace(/(?<=^|\r\n)\.|(?<=\n)\.(?=\.)/g, '..'), 'latin1');
  const reply = await client.say('.');
  await client.say('QUIT');
  expect(reply).toMatch(/^250 /);
  return /\b[a-z0-9]{14}\b/.exec(reply)?.[0];
}

async function overHttp({ raw, from, to }: Submission, tenant: Tenant): Promise<string> {
  return (await tenant.post(`${EMAILS}?${new URLSearchParams({ from, to, ip: '192.0.2.1' })}`, raw)).id;
}

async function expectWhole(tenant: Tenant, email, { raw, to }: Submission) {
  expect(email).toMatchObject({ ...emailSchema.parse(email), size_bytes: raw.length, envelope: { to: [to] } });
  expect(email.parse_error ?? '').not.toMatch(/^Only its header/);
  const page = await tenant.get(`${EMAILS}/${email.id}`);
  expect([emptyIn([email, page]), unstorableIn([email, page])]).toEqual([[], []]);
  expect(['text' in page.body, 'html' in page.body]).toEqual([email.body.has_text, email.body.has_html]);
  expect((await bytesOf(tenant.fetch('GET', `${EMAILS}/${email.id}/raw`))).equals(raw)).toBe(true);
  for (const { download_url, size_bytes } of email.attachments) {
    const response = fetch(download_url);
    expect([(await response).status, (await bytesOf(response)).length]).toEqual([200, size_bytes]);
  }
}

test(
  'however a message is damaged, it is acknowledged, delivered as a valid payload and kept byte for byte',
  async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.mailbox();
    const reports = await tenant.webhook();
    await tenant.post(ROUTES, {
      name: 'Reports',
      match: { recipient: `*@${tenant.domain}` },
      actions: [{ type: 'lifecycle' }],
    });
    const damaged = (await damagedMessages(postern.dns)).filter((raw) => raw.length > 0);
    const senders = fc.constantFrom('ada@sender.test', '', 'jörg@bücher.test');
    const submissions = fc.sample(fc.tuple(damaged, senders), { seed, numRuns }).map(([bytes, from], index) => {
      const send = index % 2 ? overHttp : overSmtp;
      // SMTP can carry only what ends in a line end.
      const end = (index % 25 ? '' : PADDING) + (send === overSmtp ? '\r\n' : '');
      return { send, raw: Buffer.concat([bytes, Buffer.from(end)]), from, to: `m${index}@${tenant.domain}` };
    });

    const ids = await Promise.all(submissions.map((submission) => limit(() => submission.send(submission, tenant))));
    await postern.settled();

    expect((await postern.operator.get('/v1/dead-letters')).data).toEqual([]);
    const emails = (await receiver.received(numRuns)).map(({ json }) => json.data.email);
    expect(emails.map(({ id }) => id).sort()).toEqual(ids.toSorted());
    await Promise.all(
      emails.map((email) => limit(() => expectWhole(tenant, email, submissions[ids.indexOf(email.id)]))),
    );
    const events = (await reports.receiver.received()).map(({ json }) => json.data);
    expect([emptyIn(events), unstorableIn(events)]).toEqual([[], []]);
    expect(postern.process().output).not.toMatch(/"level":"(error|fatal)"/);
  },
  TIMEOUT_MS,
);
