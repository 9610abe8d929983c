import { parseFields, parseWrittenFields } from './fields';

test.each([parseFields, parseWrittenFields])('%p reads no more lines than the MIME splitter does', (parse) => {
  expect(parse(Buffer.from('a: 1\n'.repeat(20_000)))).toHaveLength(16_384);
  expect(parse(Buffer.from('a: 1\r\nb: 2'))).toEqual([
    ['a', '1'],
    ['b', '2'],
  ]);
});
