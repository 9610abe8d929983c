import fc from 'fast-check';
import type { DnsServer } from './dns-server';
import { deliveryReport, feedbackReport, file, html, message, multipart, text } from './messages';
import { Signer } from './signer';

/** Bytes that mean something to a parser, a database or SMTP. */
export const SPLICES = [
  ...'\0\r\n"\\<>(:;=@/\xff',
  ...['\r\n\r\n', '\r\n ', '--', '\xed\xa0\x80', '\r\n.\r\n', '\n.\n'],
  ...['=?utf-16be?b?2AA=?=', '=?utf-8?q?=00?=', '&#0;&#xd800;', "*=utf-8''%00%2F", '; charset=utf-16', '\\x{d800}'],
];

const edit = fc.record({
  at: fc.noBias(fc.nat(99_999)),
  remove: fc.oneof(fc.constant(0), fc.nat(40), fc.nat(2000)),
  insert: fc.oneof(fc.constantFrom(...SPLICES), fc.string({ unit: 'binary-ascii', maxLength: 4 })),
  times: fc.constantFrom(1, 1, 1, 300),
});

/** Messages of each kind from sender.test, with up to six edits. Its SPF, DKIM and DMARC records are added to `dns`. */
export async function damagedMessages(dns: DnsServer): Promise<fc.Arbitrary<Buffer>> {
  dns
    .add('sender.test', 'TXT', 'v=spf1 a:%{l}.sender.test -all')
    .add('_dmarc.sender.test', 'TXT', 'v=DMARC1; p=reject');
  const signer = new Signer('sender.test', dns);
  const fixed = { 'Message-ID': '<1@sender.test>', Subject: '=?utf-8?q?Gr=C3=BC=C3=9Fe?=', References: '<0@a.test>' };
  const body = multipart('alternative', [text('Hi\r\n> quoted'), html('<p>Hi &amp; bye</p>')], 'inner');
  const rich = message(multipart('mixed', [body, file('a.pdf', 'bytes', { 'Content-ID': '<a>' })], 'outer'), fixed);
  const sound = [
    rich,
    await signer.seal(await signer.sign(rich), 'dmarc=pass header.from=sender.test'),
    deliveryReport([
      { 'Final-Recipient': 'utf-8; bob@remote.test', Action: 'failed', 'Diagnostic-Code': 'smtp; 550 No' },
    ]),
    feedbackReport({ 'Original-Rcpt-To': 'bob@remote.test' }),
    message('Undeliverable\n\n<bob@remote.test>:\n550 5.1.1 No\n', { ...fixed, From: 'MAILER-DAEMON@remote.test' }),
  ].map((raw) => raw.toString('latin1'));

  return fc
    .tuple(fc.constantFrom(...sound), fc.array(edit, { minLength: 1, maxLength: 6 }))
    .map(([original, edits]) => {
      const damaged = edits.reduce((mail, { at, remove, insert, times }) => {
        const start = at % (mail.length + 1);
        return mail.slice(0, start) + insert.repeat(times) + mail.slice(start + remove);
      }, original);
      return Buffer.from(damaged, 'latin1');
    });
}

/** The values anywhere in a structure, but for the bytes of files. */
function leaves(value: unknown): unknown[] {
  if (Buffer.isBuffer(value)) return [];
  return value && typeof value === 'object' ? Object.values(value).flatMap(leaves) : [value];
}

/** Text that Postgres would refuse. */
export const unstorableIn = (value: unknown) =>
  leaves(value).filter((leaf) => typeof leaf === 'string' && (leaf.includes('\0') || !leaf.isWellFormed()));

/** Values that should have been left out. */
export const emptyIn = (value: unknown) =>
  leaves(value).filter((leaf) => leaf === '' || leaf === null || leaf === undefined);
