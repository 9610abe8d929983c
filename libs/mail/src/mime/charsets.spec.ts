import { file, message, text } from '../../../../test/mail/messages';
import { readContent } from './content';

const read = (raw: Buffer) => readContent({ raw });

describe.each([
  ['windows-1256', 'e3d1cdc8c7', 'مرحبا'],
  ['ISO-2022-JP', '1b2442467c4b5c386c1b2842', '日本語'],
  ['Shift_JIS', '93fa967b8740', '日本①'],
  ['ks_c_5601-1987', 'c7d1b1db8c63', '한글똠'],
  ['gb2312', 'd6d0e94695328236', '中镕𠀀'],
  ['iso-8859-1', '938035e994', '“€5é”'],
  ['koi8-r', 'cdc9d2', 'мир'],
  ['us-ascii', '636166c3a9', 'café'],
  ['us-ascii', '93636166e994', '“café”'],
  ['ANSI_X3.4-1968', '8035', '€5'],
  ['x-no-such-charset', '636166c3a9', 'café'],
  ['unknown-8bit', '4bf66c6e', 'Köln'],
  ['unknown-8bit', '4bc3b66cc36e', 'Köl\ufffdn'],
])('%s as senders use it', (charset, hex, expected) => {
  const bytes = Buffer.from(hex, 'hex');
  const word = `=?${charset}?B?${bytes.toString('base64')}?=`;

  test('is read in a body, a subject, a name and a field', async () => {
    const raw = message(text(bytes, `text/plain; charset="${charset}"`), { Subject: word, From: `${word} <a@b.test>` });
    const content = await read(raw);
    expect(content.text.text).toBe(expected);
    expect(content.headers).toMatchObject({ subject: expected, from: { name: expected, address: 'a@b.test' } });
    expect(content.fields).toContainEqual(['subject', expected]);
  });

  test('is read in a file name, of either form', async () => {
    const extended = `attachment; filename*=${charset}''${hex.replace(/../g, '%$&')}`;
    for (const part of [file(word, 'x'), file('', 'x', { 'Content-Disposition': extended })]) {
      expect((await read(message(part))).attachments[0].file_name).toBe(expected);
    }
  });
});

test('a label is corrected after a word that ends in padding', async () => {
  const content = await read(message(text('x'), { Subject: '=?utf-8?B?YQ==?= =?us-ascii?B?6Q==?=' }));
  expect(content.headers.subject).toBe('aé');
});

test('UTF-7 is read in a body and a subject', async () => {
  const content = await read(
    message(text('K+APY-ln', 'text/plain; charset=UTF-7'), { Subject: '=?unicode-1-1-utf-7?Q?Gr+APwA3w-e_dir?=' }),
  );
  expect([content.text.text, content.headers.subject]).toEqual(['Köln', 'Grüße dir']);
});

test.each([
  ['text/html', '<meta charset=windows-1251>', 'мир'],
  ['text/html; charset=us-ascii', '<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">', 'мир'],
  ['text/html; charset=us-ascii', '<p>', 'ìèð'],
  ['text/html; charset=iso-8859-1', '<meta charset=windows-1251>', 'ìèð'],
])('%s with %s is read as %s', async (type, meta, expected) => {
  const content = await read(message(text(Buffer.from(`${meta}\xec\xe8\xf0`, 'latin1'), type)));
  expect(content.body.text_preview).toBe(expected);
});

test.each([
  ['4bf66c6e', 'Köln'],
  ['4bc3b66c6e', 'Köln'],
  ['4bc3b66c6ec3', 'Köln\ufffd'],
])('the bytes %s with no label are read as %s', async (hex, expected) => {
  for (const type of ['text/plain', 'text/html'])
    expect((await read(message(text(Buffer.from(hex, 'hex'), type)))).body.text_preview).toBe(expected);
});

test('ISO-2022-JP may be named in a meta element, and a byte order mark is no part of the text', async () => {
  const html = text('<meta charset="ISO-2022-JP">\x1b$BF|K\\8l\x1b(B', 'text/html');
  expect((await read(message(html))).body.text_preview).toBe('日本語');
  expect((await read(message(text('\ufeffKöln')))).text.text).toBe('Köln');
});

test('headers may be plain UTF-8', async () => {
  const { headers } = await read(message('', { Subject: 'Grüße 🎉', From: 'Jörg <jörg@bücher.test>' }));
  expect(headers).toMatchObject({ subject: 'Grüße 🎉', from: { name: 'Jörg', address: 'jörg@bücher.test' } });
});

test.each([
  '=?us-ascii?Q?5_=E2=82?= =?us-ascii?Q?=AC?=',
  '=?utf-8?Q?5_=E2=82?=\r\n =?UTF-8?Q?=AC?=',
  '=?utf-8?B?NSDigg==?=\r\n =?utf-8?B?rA==?=',
])('encoded words may be split inside a character: %j', async (words) => {
  const { headers } = await read(message('', { Subject: words, From: `${words} <a@b.test>` }));
  expect([headers.subject, headers.from?.name]).toEqual(['5 €', '5 €']);
});

test('an RFC 2231 name may be split inside a character', async () => {
  const disposition = "attachment;\r\n filename*0*=utf-8''5%E2%82;\r\n filename*1*=%AC;\r\n filename*2=.pdf";
  const { attachments } = await read(message(file('', 'x', { 'Content-Disposition': disposition })));
  expect(attachments[0].file_name).toBe('5€.pdf');
});

test('text that merely names a charset is not relabelled', async () => {
  const { headers, attachments } = await read(message(file('gbk', 'x'), { Subject: 'gb2312 =?utf-8?q?gbk?=' }));
  expect([headers.subject, attachments[0].file_name]).toEqual(['gb2312 gbk', 'gbk']);
});
