import fc from 'fast-check';
import { DnsServer } from '../../../test/mail/dns-server';
import { deliveryReport, feedbackReport, file, html, message, multipart, text } from '../../../test/mail/messages';
import { Signer } from '../../../test/mail/signer';
import { Examiner } from './examiner';

const SPLICES = [
  ...[
    '\0',
    '\r',
    '\n',
    '\r\n\r\n',
    '\r\n ',
    '--',
    '"',
    '\\',
    '<',
    '>',
    '(',
    ':',
    ';',
    '=',
    '@',
    '\xff',
    '\xed\xa0\x80',
    '/',
  ],
  ...['=?utf-16be?b?2AA=?=', '=?utf-8?q?=00?=', '&#0;&#xd800;', "*=utf-8''%00%2F", '; charset=utf-16', '\\x{d800}'],
];

const mutation = fc.record({
  at: fc.noBias(fc.nat(99_999)),
  remove: fc.oneof(fc.constant(0), fc.nat(40), fc.nat(2000)),
  insert: fc.oneof(fc.constantFrom(...SPLICES), fc.string({ unit: 'binary-ascii', maxLength: 4 })),
  times: fc.constantFrom(1, 1, 1, 300),
});

/** Every value in a reading, but for the bytes of files. */
function leaves(value: unknown): unknown[] {
  if (Buffer.isBuffer(value)) return [];
  return value && typeof value === 'object' ? Object.values(value).flatMap(leaves) : [value];
}

test('however a message is damaged, it gives a reading that can be stored and shown', async () => {
  const dns = await DnsServer.start();
  dns
    .add('sender.test', 'TXT', 'v=spf1 a:%{l}.sender.test -all')
    .add('_dmarc.sender.test', 'TXT', 'v=DMARC1; p=reject');
  const signer = new Signer('sender.test', dns);
  const examiner = new Examiner({ dnsServers: [dns.address] });
  const fixed = { 'Message-ID': '<1@sender.test>', Subject: '=?utf-8?q?Gr=C3=BC=C3=9Fe?=', References: '<0@a.test>' };
  const body = multipart('alternative', [text('Hi\r\n> quoted'), html('<p>Hi &amp; bye</p>')], 'inner');
  const rich = message(multipart('mixed', [body, file('a.pdf', 'bytes', { 'Content-ID': '<a>' })], 'outer'), fixed);
  const seeds = [
    rich,
    await signer.seal(await signer.sign(rich), 'dmarc=pass header.from=sender.test'),
    deliveryReport([
      { 'Final-Recipient': 'utf-8; bob@remote.test', Action: 'failed', 'Diagnostic-Code': 'smtp; 550 No' },
    ]),
    feedbackReport({ 'Original-Rcpt-To': 'bob@remote.test' }),
    message('Undeliverable\n\n<bob@remote.test>:\n550 5.1.1 No\n', { ...fixed, From: 'MAILER-DAEMON@remote.test' }),
  ].map((raw) => raw.toString('latin1'));

  const name = fc.oneof(fc.constant('ada@sender.test'), fc.string({ unit: 'binary' }), fc.constantFrom(...SPLICES));
  const mutations = fc.array(mutation, { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(
    fc.nat(seeds.length - 1),
    mutations,
    name,
    name,
    async (seed, edits, from, helo) => {
      const damaged = edits.reduce((mail, { at, remove, insert, times }) => {
        const start = at % (mail.length + 1);
        return mail.slice(0, start) + insert.repeat(times) + mail.slice(start + remove);
      }, seeds[seed]);
      const { fields, ...reading } = await examiner.read({
        raw: Buffer.from(damaged, 'latin1'),
        from,
        helo,
        to: [],
        ip: '192.0.2.1',
      });

      const unstorable = (value: unknown) =>
        typeof value === 'string' && (value.includes('\0') || !value.isWellFormed());
      expect(leaves([fields, reading]).filter(unstorable)).toEqual([]);
      expect(leaves(reading).filter((value) => value === '' || value === null || value === undefined)).toEqual([]);
      expect(reading.body.text_preview?.length ?? 0).toBeLessThanOrEqual(500);
      for (const { file_name, size_bytes, content } of reading.attachments) {
        expect(file_name).toMatch(/^[^/\\\p{Cc}]+$/u);
        expect(size_bytes).toBe(content.length);
      }
    },
  );
  try {
    await fc.assert(property, { seed: 5, numRuns: 600 });
  } finally {
    await examiner.close();
    await dns.close();
  }
});
