import { countTurns } from '../../../../test/turns';
import { emailJson } from './email-json';

const email = { id: 'é', body: { has_text: true }, attachments: [] };
const bytesOf = (text: object) => Buffer.from(JSON.stringify(text));

test.each([{}, { text: 'Café "}}"\n', html: '<p>😀</p>' }])('the text %j becomes part of the body', async (text) => {
  const json = await emailJson(email, bytesOf(text));
  expect(JSON.parse(json.toString())).toEqual({ ...email, body: { has_text: true, ...text } });
});

test('other work runs while a large text is copied, and the text stays whole', async () => {
  const text = '€'.repeat(3_000_000);
  const turns = countTurns();
  const json = await emailJson(email, bytesOf({ text }));
  turns.stop();
  expect(turns.count).toBeGreaterThan(2);
  expect(JSON.parse(json.toString()).body.text === text).toBe(true);
});

test.each(['', '{"text":"cut'])('the damaged text %j is not sent', async (text) => {
  await expect(emailJson(email, Buffer.from(text))).rejects.toThrow('is not a JSON object');
});
