import fc from 'fast-check';
import { inert } from './output';

test('escape codes and bidirectional controls become visible text, and scripts and emoji stay', () => {
  expect(inert('\x1b[2J\x9b1m\r\x07\u202eabc\u2066\u061c')).toBe(
    '\\u001b[2J\\u009b1m\\u000d\\u0007\\u202eabc\\u2066\\u061c',
  );
  expect(inert('שלום 👩‍👧 می‌خواهم')).toBe('שלום 👩‍👧 می‌خواهم');
});

test('a line of JSON keeps its value', () => {
  const unit = fc.constantFrom('\\', '"', 'u', '\x7f', '\x9b', '\n', '\u202e', '\u2028', '🙂');
  const property = fc.property(fc.string({ unit }), (text) => JSON.parse(inert(JSON.stringify(text))) === text);
  fc.assert(property, { seed: 1 });
});
