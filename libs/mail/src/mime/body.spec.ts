import { type Entity, file, html, message, multipart, text } from '../../../../test/mail/messages';
import { readContent, shownText } from './content';

const read = (entity: Entity | string) => readContent({ raw: message(entity) });

test('alternatives give the text and the HTML, each as sent', async () => {
  const content = await read(multipart('alternative', [text('One\r\ntwo'), html('<p>Other</p>')]));
  expect(content.body).toEqual({ text_preview: 'One two', has_text: true, has_html: true });
  expect(shownText(content.text)).toEqual({ text: 'One\ntwo', html: '<p>Other</p>', stripped_reply: 'One\ntwo' });
});

test('text on both sides of an image is one text', async () => {
  const content = await read(multipart('mixed', [text('Before'), file('a.png', 'png'), text('After')]));
  expect(content.text.text).toBe('Before\nAfter');
});

test('HTML alone, or beside an empty text, gives a preview of its words', async () => {
  const page = html(
    `<html><head><title>T</title><style>p{}</style></head><img alt="x" src="data:image/png;base64,${'A'.repeat(600_000)}">` +
      '<h1>Caf&eacute;</h1><script>x()</script><table><tr><td>5&nbsp;&lt;</td><td><a href="https://a.test">six</a></table>',
  );
  for (const entity of [page, multipart('alternative', [text(' \r\n'), page])]) {
    const content = await read(entity);
    expect(content.body).toEqual({ text_preview: 'Café 5 < six', has_text: false, has_html: true });
    expect(content.text.text).toBeUndefined();
  }
});

test('HTML nested beyond reason is still read', async () => {
  expect((await read(html(`Hello${'<div>'.repeat(20_000)}`))).body.text_preview).toBe('Hello');
});

test('a preview is at most 500 characters, cut between graphemes', async () => {
  const { body } = await read(`${'a'.repeat(495)}👩‍👩‍👧 and more`);
  expect(body.text_preview).toBe('a'.repeat(495));
});

test("a preview skips the padding that follows a newsletter's first line", async () => {
  const { body } = await read(html(`Sale${'&zwnj;&nbsp;&#847; '.repeat(300)}<p>ends today</p>`));
  expect(body.text_preview).toBe('Sale ends today');
});

test('flowed lines are joined', async () => {
  expect((await read(text('One \r\nline\r\nTwo', 'text/plain; format=flowed'))).text.text).toBe('One line\nTwo');
});

describe('the stripped reply', () => {
  const attribution = 'On Mon, 4 Jan 2027 at 09:00, Support <support@example.test> wrote:';
  const replyOf = async (entity: Entity | string) => shownText((await read(entity)).text).stripped_reply;

  test('has neither quoted mail nor signature', async () => {
    expect(await replyOf(`Yes 👍\r\n\r\n-- \r\nAda\r\n\r\n${attribution}\r\n> Is it right?\r\n`)).toBe('Yes 👍');
    expect(await replyOf(html(`<p>Yes</p><p>${attribution.replace('<', '&lt;')}</p><blockquote>Right?`))).toBe('Yes');
  });

  test('knows the writer by From', async () => {
    expect(await replyOf('Yes\r\n--\r\nAda')).toBe('Yes');
    expect(await replyOf('Yes\r\n--\r\nRed Shoes')).toBe('Yes\n--\nRed Shoes');
  });

  test('drops a long quotation and keeps a long answer', async () => {
    expect(await replyOf(`Yes\n\n${attribution}\n${'> quoted words\n'.repeat(5000)}`)).toBe('Yes');
    const long = Array.from({ length: 3000 }, (_, n) => `Line ${n} of the answer`).join('\n');
    expect(await replyOf(long)).toBe(long);
  });

  test('is left out for megabytes of text', async () => {
    expect(await replyOf('A line of a log\n'.repeat(100_000))).toBeUndefined();
  });

  test('is the whole text where one long line resembles an attribution', async () => {
    const trap = '2027 from <'.repeat(1400);
    expect(await replyOf(trap)).toBe(trap);
  });
});
