import { z } from 'zod';
import { actionSchema, matchSchema } from './routes/route';
import { validate } from './validation';

test.each([
  [z.number().max(259_200), 300_000, 'field: must be at most 259200'],
  [z.number().positive(), 0, 'field: must be more than 0'],
  [z.int(), 1.5, 'field: must be a whole number'],
  [z.number(), '5', 'field: must be a number'],
  [z.string().min(1), '', 'field: must not be empty'],
  [z.string().max(2), 'abc', 'field: must have at most 2 characters'],
  [z.array(z.string()).max(1), ['a', 'b'], 'field: must have at most 1 item'],
  [z.enum(['a', 'b']), 'c', 'field: must be one of a, b'],
  [z.url(), 'x', 'field: must be a URL, such as https://example.com/hooks'],
  [z.union([z.array(z.string()), z.string()]), 5, 'field: must be a list, or text'],
  [actionSchema, { type: 'send' }, 'field.type: must be one of webhook, lifecycle, store, stop, block'],
  [matchSchema, { recipient: 5 }, 'field.recipient: must be a glob such as *@example.com, or {"regex": "..."}'],
  [matchSchema, { recipient: { regex: 5 } }, 'field.recipient: regex must be text'],
  [matchSchema, { recipient: { regex: 'a'.repeat(501) } }, 'field.recipient.regex: must have at most 500 characters'],
  [matchSchema, { recipient: { regex: 'a\tb' } }, 'field.recipient.regex: must not contain control characters'],
  [matchSchema, { recipient: '*', subject: 'a'.repeat(501) }, 'field.subject: must have at most 500 characters'],
])('refusal %# is in plain words', (field, value, detail) => {
  expect(() => validate(z.object({ field }), { field: value })).toThrow(new Error(detail));
});

test('a refusal names the first 20 unknown fields, and still has room for the fix', () => {
  const value = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`f${n}`, n]));
  expect(() => validate(z.strictObject({ to: z.string().optional() }), value)).toThrow(
    '"f18", "f19" and 980 more: the fields here are to',
  );
});
