import { BodyBuffer, freeBody } from './body-buffer';

test.each([0, 1, 2, 3, undefined])('a body is whole if room is reserved after %s chunks', (reservedAfter) => {
  const [body, chunks] = [new BodyBuffer(), ['one', ' two', ' three']];
  for (let index = 0; index <= chunks.length; index++) {
    if (index === reservedAfter) body.reserve(13);
    if (chunks[index]) body.add(Buffer.from(chunks[index]));
  }
  expect([body.size, body.take().toString()]).toEqual([13, 'one two three']);
});

test('only a large body that has its memory to itself is freed', () => {
  const bodies = [Buffer.alloc(2_000_000), Buffer.alloc(3_000_000).subarray(1_000_000), Buffer.alloc(100_000)];
  bodies.forEach(freeBody);
  expect(bodies.map(({ length }) => length)).toEqual([0, 2_000_000, 100_000]);
});
