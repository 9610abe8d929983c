import { BodyBuffer } from './body-buffer';

test.each([0, 1, 2, 3, undefined])('a body is whole if room is reserved after %s chunks', (reservedAfter) => {
  const [body, chunks] = [new BodyBuffer(), ['one', ' two', ' three']];
  for (let index = 0; index <= chunks.length; index++) {
    if (index === reservedAfter) body.reserve(13);
    if (chunks[index]) body.add(Buffer.from(chunks[index]));
  }
  expect([body.size, body.take().toString()]).toEqual([13, 'one two three']);
});
