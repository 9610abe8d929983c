import { type Fields, html, message } from '../../../../test/mail/messages';
import { readContent } from '../mime/content';

const COPY =
  'Received: by mx.example.test\nTo: bob@remote.test, cy@remote.test\nMessage-ID: <1@example.test>\n\ndan@remote.test:';
const DAEMON = { From: 'Mailer-Daemon@remote.test', Subject: 'Notice' };

async function findings(notice: string, fields: Fields = {}) {
  const { automatic, reports } = await readContent({ raw: message(`${notice}\n\n${COPY}`, { ...DAEMON, ...fields }) });
  expect(automatic).toBe('bounce');
  return reports;
}

test.each([
  ['Exim', 'It could not be delivered. These failed:\n\n  bob@remote.test\n    host mx [10.5.1.2]: 550 5.1.1 Unknown'],
  ['qmail', "I wasn't able to deliver it.\n\n<bob@remote.test>:\nRemote host said: 550 5.1.1 Unknown"],
  [
    'Gmail',
    'Delivery to this recipient failed permanently:\n\n     bob@remote.test\n\nThe error was: 550 5.1.1 Unknown',
  ],
  [
    'Exchange',
    'Delivery has failed to these:\n\nbob@remote.test<mailto:bob@remote.test>\nIt returned 550 5.1.1 Unknown',
  ],
  ['a sentence', 'There was an error delivering your mail to <bob@remote.test>.\n\n550 5.1.1 Unknown'],
  [
    'a transcript',
    'Undeliverable.\n>>> MAIL FROM:<x@example.test>\n>>> RCPT TO:<bob@remote.test>\n<<< 550 5.1.1 Unknown',
  ],
  [
    'fields in the text',
    'Final-Recipient: rfc822; bob@remote.test\nAction: failed\nDiagnostic-Code: smtp; 550 5.1.1 Unknown',
  ],
  ['German', 'Unzustellbar, support@example.test! Das Postfach bob@remote.test fehlt: 550 5.1.1 Unknown'],
])('reads a bounce in the manner of %s', async (_, notice) => {
  expect(await findings(notice)).toStrictEqual([
    {
      type: 'bounced',
      recipient: 'bob@remote.test',
      message_id: '<1@example.test>',
      status: '5.1.1',
      diagnostic: '550 5.1.1 Unknown',
      bounce_type: 'hard',
    },
  ]);
});

test('each recipient gets its own reason, even where one address ends another', async () => {
  const notice =
    'Failure notice\n\n<jimbob@remote.test>:\n552 The mailbox is full.\n\n<bob@remote.test>:\n550 No such user';
  expect(await findings(notice)).toMatchObject([
    { recipient: 'jimbob@remote.test', diagnostic: '552 The mailbox is full.', bounce_type: 'soft' },
    { recipient: 'bob@remote.test', diagnostic: '550 No such user', bounce_type: 'hard' },
  ]);
});

test('X-Failed-Recipients is believed in any language', async () => {
  const reports = await findings('Hei, x@example.test!', { 'X-Failed-Recipients': 'a@remote.test,\r\n b@remote.test' });
  expect(reports.map(({ recipient }) => recipient)).toEqual(['a@remote.test', 'b@remote.test']);
});

test('a warning is a deferral until the sender gives up', async () => {
  const warning = 'Your message has been delayed:\n\n  bob@remote.test\n\n';
  expect(await findings(`${warning}We will keep trying.`)).toMatchObject([{ type: 'deferred' }]);
  expect(await findings(`${warning}It could not be delivered, and I have given up.`)).toMatchObject([
    { type: 'bounced' },
  ]);
});

test('a notice that names nobody blames none of several recipients', async () => {
  expect(await findings('Your message could not be delivered.')).toEqual([]);
});

test('a bounce may be HTML alone, with the id in In-Reply-To', async () => {
  const body = html('<p>Delivery has failed:</p><p><a href="mailto:bob@remote.test">bob@remote.test</a></p>');
  const { reports } = await readContent({ raw: message(body, { ...DAEMON, 'In-Reply-To': '<1@example.test>' }) });
  expect(reports).toMatchObject([{ type: 'bounced', recipient: 'bob@remote.test', message_id: '<1@example.test>' }]);
});

test('the null sender marks a bounce over SMTP, where no Return-Path has been written yet', async () => {
  const notice = 'Your message could not be delivered to:\n\nbob@remote.test\n';
  const raw = message(notice, { From: 'gateway@remote.test', Subject: 'Undeliverable' });
  const helo = 'mx.remote.test';
  expect((await readContent({ raw, helo })).reports).toMatchObject([{ recipient: 'bob@remote.test' }]);
  expect((await readContent({ raw, helo, from: 'gateway@remote.test' })).reports).toEqual([]);
  expect((await readContent({ raw })).reports).toEqual([]);
  const away = message(notice, { Subject: 'Re: Undeliverable', 'Auto-Submitted': 'auto-replied' });
  expect(await readContent({ raw: away, helo })).toMatchObject({ automatic: 'auto_reply', reports: [] });
});

test("a greeting is no reason, and the copy's fields need no space after the colon", async () => {
  const notice = 'Hello support,\n\nThe group is closed.\n\nReceived:by mx.example.test\nMessage-ID:<1@example.test>\n';
  const { reports } = await readContent({ raw: message(notice, { 'X-Failed-Recipients': 'all@remote.test' }) });
  expect(reports).toMatchObject([{ diagnostic: 'The group is closed.', message_id: '<1@example.test>' }]);
});
