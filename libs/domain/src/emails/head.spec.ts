import { message } from '../../../../test/mail/messages';
import { readHead } from './head';

const head = (text: string) => ({ ...readHead(Buffer.from(text)) });

test('finds each recipient once, through groups, names, comments and folds', () => {
  const raw = message('To: body@example.test\r\n', {
    To: '"Doe, Jo" <jo@example.test>,\r\n\tTeam: a@example.test (first), b@example.test;',
    Cc: 'undisclosed-recipients:;, jo@example.test',
    BCC: 'jörg@bücher.test',
  });
  expect(readHead(raw).recipients).toEqual(['jo@example.test', 'a@example.test', 'b@example.test', 'jörg@bücher.test']);
});

test('a message is identified only by both a Message-ID and a Date', () => {
  expect(readHead(message()).identified).toBe(true);
  expect(readHead(message('Date: x\r\n', { Date: undefined })).identified).toBe(false);
  expect(readHead(message('', { 'Message-ID': ' ' })).identified).toBe(false);
  expect(head('message-id:\n <1@a.test>\nDATE: now\n\n').identified).toBe(true);
});

test('counts the Received fields of the header alone', () => {
  expect(head('Received: a\nX-Received: b\nReceived-SPF: c\nreceived: d\n Received: e\n\nReceived: f\n').hops).toBe(2);
  expect(head('\r\nWe saw this line.\r\nReceived: in the body\r\n').hops).toBe(0);
});

test.each(['\r\n\r\nTo: a@b.test\r\n\r\nHi', 'From x Mon Jan  4\nTo: a@b.test\n\nHi', 'From: x\rTo: a@b.test\r\rHi\n'])(
  'finds the recipients in the saved file %j',
  (file) => expect(head(file).recipients).toEqual(['a@b.test']),
);

test('a cut inside an address invents no recipient', () => {
  expect(head('To: a@example.test\r\nCc: b@example.te').recipients).toEqual(['a@example.test']);
  expect(head('')).toEqual({ identified: false, hops: 0, recipients: [], recipientChars: 0 });
});
