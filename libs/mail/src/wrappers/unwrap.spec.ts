import { Constructed, Integer, ObjectIdentifier, OctetString, Sequence, Set as AsnSet } from 'asn1js';
import fc from 'fast-check';
import { type Entity, file, message, multipart, text } from '../../../../test/mail/messages';
import { readContent } from '../mime/content';

async function read(...parts: Entity[]) {
  const { attachments, text, parse_error } = await readContent({ raw: message(multipart('mixed', parts)) });
  // Each file's memory is moved to another thread, so no two may share it.
  expect(new Set(attachments.map(({ content }) => content.buffer)).size).toBe(attachments.length);
  const files = Object.fromEntries(attachments.map(({ file_name, content }) => [file_name, content.toString()]));
  return { ...text, files, names: Object.keys(files), attachments, parse_error };
}

const u32 = (...numbers: number[]) => Buffer.from(new Uint32Array(numbers).buffer);
const attribute = (level: number, id: number, value: Buffer) =>
  Buffer.concat([Buffer.of(level), u32(id, value.length), value, Buffer.alloc(2)]);
const properties = (...list: [tag: number, value: Buffer][]) =>
  Buffer.concat([
    u32(list.length),
    ...list.flatMap(([tag, value]) => [u32(tag, 1, value.length), value, Buffer.alloc(-value.length & 3)]),
  ]);
const tnef = (...attributes: Buffer[]) => Buffer.concat([u32(0x223e9f78), Buffer.alloc(2), ...attributes]);
const tnefFile = (name: Buffer, content: string, ...more: Buffer[]) =>
  Buffer.concat([
    attribute(2, 0x69002, Buffer.alloc(14)),
    attribute(2, 0x18010, name),
    attribute(2, 0x6800f, Buffer.from(content)),
    ...more,
  ]);
const rtfBody = (rtf: string) =>
  attribute(
    1,
    0x69003,
    properties([0x10090102, Buffer.concat([u32(rtf.length + 12, rtf.length, 0x414c454d, 0), Buffer.from(rtf)])]),
  );
const winmail = (bytes: Buffer) => file('winmail.dat', bytes, { 'Content-Type': 'application/ms-tnef' });

const TNEF = tnef(
  attribute(1, 0x69007, u32(1251, 0)),
  rtfBody('{\\rtf1\\ansi\\ansicpg1252\\fromhtml1 {\\*\\htmltag64 <p>}Inner{\\*\\htmltag72 </p>}}'),
  tnefFile(Buffer.from('\xec\xe8\xf0.txt\0', 'latin1'), 'one'),
  tnefFile(
    Buffer.from('FACTUR~1.PDF\0'),
    'two',
    attribute(2, 0x69005, properties([0x3707001f, Buffer.from('فاکتور.pdf\0', 'utf16le')])),
  ),
);

function cms(content: Buffer, pieceBytes = content.length, type = '1.2.840.113549.1.7.2'): Buffer {
  const tagged = (value) => new Constructed({ idBlock: { tagClass: 3, tagNumber: 0 }, value: [value] });
  const pieces = Array.from(
    { length: Math.ceil(content.length / pieceBytes) },
    (_, at) => new OctetString({ valueHex: content.subarray(at * pieceBytes, (at + 1) * pieceBytes) }),
  );
  const octets = pieces.length === 1 ? pieces[0] : new OctetString({ isConstructed: true, value: pieces });
  const inner = new Sequence({ value: [new ObjectIdentifier({ value: '1.2.840.113549.1.7.1' }), tagged(octets)] });
  const signed = new Sequence({ value: [new Integer({ value: 1 }), new AsnSet(), inner, new AsnSet()] });
  return Buffer.from(new Sequence({ value: [new ObjectIdentifier({ value: type }), tagged(signed)] }).toBER());
}
const smime = (bytes: Buffer) => file('smime.p7m', bytes, { 'Content-Type': 'application/pkcs7-mime' });

const UUENCODED = 'begin 644 list.csv\r\n(:60L=&]T86P`\r\n`\r\nend\r\n';

describe('winmail.dat', () => {
  test('gives its files and its body, and stays a file', async () => {
    expect(await read(text('Outer'), winmail(TNEF))).toMatchObject({
      text: 'Outer',
      html: '<p>Inner</p>',
      names: ['мир.txt', 'فاکتور.pdf', 'winmail.dat'],
      files: { 'мир.txt': 'one', 'فاکتور.pdf': 'two' },
      attachments: [{ content_type: 'text/plain' }, { content_type: 'application/pdf' }, { content: TNEF }],
      parse_error: undefined,
    });
  });

  test('gives its text only where the message has none', async () => {
    const part = winmail(tnef(attribute(1, 0x2800c, Buffer.from('Inner\0'))));
    expect([(await read(text('Outer'), part)).text, (await read(text(''), part)).text]).toEqual(['Outer', 'Inner']);
  });

  test('that is cut short gives the files before the cut', async () => {
    expect(await read(winmail(TNEF.subarray(0, -10)))).toMatchObject({
      names: ['мир.txt', 'winmail.dat'],
      parse_error: 'Its winmail.dat could not be unpacked in full: it ends too early',
    });
  });

  test('counts towards the limit of 1,000 parts', async () => {
    const { attachments, parse_error } = await read(
      winmail(tnef(...Array(1500).fill(tnefFile(Buffer.from('a'), 'x')))),
    );
    expect([attachments.length, parse_error]).toEqual([1000, 'It has over 1,000 parts']);
  });
});

describe('opaque S/MIME', () => {
  const inner = message(multipart('mixed', [text('Signed'), file('a.pdf', '%PDF'), winmail(TNEF)]));

  test.each([inner.length, 100])('gives its content, written in pieces of %d bytes', async (size) => {
    expect(await read(smime(cms(inner, size)))).toMatchObject({
      text: 'Signed',
      names: ['a.pdf', 'мир.txt', 'فاکتور.pdf', 'winmail.dat', 'smime.p7m'],
      parse_error: undefined,
    });
  });

  test('is only a file if it is encrypted, or holds a document', async () => {
    for (const bytes of [cms(inner, 100, '1.2.840.113549.1.7.3'), cms(Buffer.from('<invoice/>'))]) {
      const { names, text, parse_error } = await read(smime(bytes));
      expect([names, text, parse_error]).toEqual([['smime.p7m'], undefined, undefined]);
    }
  });

  test('is opened two levels deep at most', async () => {
    const wrapped = (levels: number): Entity => (levels ? smime(cms(message(wrapped(levels - 1)))) : text('Deep'));
    expect([(await read(wrapped(2))).text, (await read(wrapped(3))).text]).toEqual(['Deep', undefined]);
  });
});

test('a uuencoded file is read as a part, and out of the text', async () => {
  const fields = { 'Content-Type': 'text/csv; name=own.csv', 'Content-Transfer-Encoding': 'X-UUencode' };
  expect((await read({ fields, body: UUENCODED })).files).toEqual({ 'own.csv': 'id,total' });
  expect(await read(text(`Before\r\n${UUENCODED}After`))).toMatchObject({
    text: 'Before\nAfter',
    files: { 'list.csv': 'id,total' },
  });
  expect(await read(text('begin 100 days\nof work\nend\n'))).toMatchObject({
    text: 'begin 100 days\nof work\nend\n',
    names: [],
  });
});

test('a winmail.dat that is uuencoded in the text gives its files', async () => {
  const base64 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const lines = TNEF.toString('base64')
    .match(/.{1,60}/g)
    .map((line) => {
      const codes = [Buffer.from(line, 'base64').length, ...Array.from(line, (it) => base64.indexOf(it))];
      return String.fromCharCode(...codes.map((code) => (code > 0 ? code + 32 : 96)));
    });
  const { names } = await read(text(['Hello', 'begin 600 winmail.dat', ...lines, '`', 'end'].join('\r\n')));
  expect(names).toEqual(['мир.txt', 'فاکتور.pdf', 'winmail.dat']);
});

test('a damaged wrapper is still a file, and the rest of the message is read', async () => {
  const wrapper = fc.constantFrom([winmail, TNEF] as const, [smime, cms(message('Signed'), 100)] as const);
  const damage = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(wrapper, damage, async ([wrap, clean], changes) => {
    const bytes = Buffer.from(clean);
    for (const [at, value] of changes) bytes[at % bytes.length] = value;
    const { text: body, attachments } = await read(text('Outer'), wrap(bytes));
    expect([body?.slice(0, 5), attachments.at(-1)?.content]).toEqual(['Outer', bytes]);
  });
  await fc.assert(property, { seed: 5, numRuns: 400 });
});
