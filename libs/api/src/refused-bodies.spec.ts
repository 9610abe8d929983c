import { PassThrough, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { RefusedBodies } from './refused-bodies';

const withSocket = (body: Readable) => Object.assign(body, { socket: new PassThrough() });

test('a refused body is read to its end, a piece at a time', async () => {
  const body = withSocket(Readable.from(['a', 'b', 'c', 'd', 'e']));
  new RefusedBodies().discard('busy', body);
  await setImmediate();
  expect(body.readableEnded).toBe(false);
  await finished(body);
});

test("a tenant's oldest refused bodies are cut off, and no other tenant's", () => {
  const refused = new RefusedBodies();
  const bodies = Array.from({ length: 67 }, () => withSocket(new PassThrough()));
  bodies.forEach((body, index) => refused.discard(index === 0 ? 'quiet' : 'busy', body));
  expect(bodies.flatMap(({ destroyed }, index) => (destroyed ? index : []))).toEqual([1, 2]);
});
