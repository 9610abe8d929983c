import fc from 'fast-check';
import { readWholeAnswers } from './whole-answers';

/** Reads as a socket does: into the buffer that is offered, and no more than the next size. */
function read(bytes, sizes) {
  const [answers, faults] = [[], []];
  const { buffer, callback } = readWholeAnswers(
    (answer) => answers.push(answer),
    (error) => faults.push(error.message),
  );
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const room = buffer();
    const count = bytes.copy(room, 0, at, Math.min(at + sizes[turn % sizes.length], bytes.length));
    expect(count).toBeGreaterThan(0);
    at += count;
    callback(count, room);
  }
  return { answers, faults };
}

test('each answer comes whole and in order, however the bytes are split', () => {
  const lengths = fc.array(fc.oneof(fc.nat(10), fc.integer({ min: 16_370, max: 16_390 }), fc.nat(50_000)));
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 70_000 })));
  const property = fc.property(lengths, sizes, (lengths, sizes) => {
    const sent = lengths.map((length, index) => {
      const answer = Buffer.alloc(4 + length, `answer ${index}`);
      answer.writeInt32BE(length);
      return answer;
    });
    const { answers, faults } = read(Buffer.concat(sent), [...sizes, 1000]);
    expect(faults).toEqual([]);
    expect(answers.map((answer) => answer.toString('latin1'))).toEqual(sent.map((answer) => answer.toString('latin1')));
  });
  fc.assert(property, { seed: 1 });
});

test.each(['\xff\xff\xff\xff', 'HTTP/1.1', '\x15\x03\x03\x00'])('%j starts no answer, and is a fault', (text) => {
  expect(read(Buffer.from(text, 'latin1'), [8])).toEqual({ answers: [], faults: ['the answer is not from Kafka'] });
});
