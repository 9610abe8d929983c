import fc from 'fast-check';
import { Unstuffer } from './unstuffer';

const text = fc.string({ unit: fc.constantFrom('\r', '\n', '\r\n', '.', '.', 'a', '\0', '\xff'), maxLength: 30 });
const cuts = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
const seeded = { seed: 25, numRuns: 3000 };

function read(wire, sizes) {
  const unstuffer = new Unstuffer();
  let message = '';
  for (let at = 0, turn = 0; at < wire.length; turn++) {
    const { content, rest } = unstuffer.feed(Buffer.from(wire.slice(at, (at += sizes[turn % sizes.length])), 'latin1'));
    message += content.toString('latin1');
    if (rest) return { message, rest: rest.toString('latin1') + wire.slice(at) };
  }
  return undefined;
}

it('gives back what a sender stuffed after every LF, however it is cut', () => {
  fc.assert(
    fc.property(text, text, cuts, (body, rest, sizes) => {
      const message = `${body}\r\n`;
      expect(read(`${message.replace(/(^|\n)\./g, '$1..')}.\r\n${rest}`, sizes)).toEqual({ message, rest });
    }),
    seeded,
  );
});

it('gives back what a sender stuffed after CRLF only, unless two dots follow a bare LF', () => {
  fc.assert(
    fc.property(text, cuts, (body, sizes) => {
      fc.pre(!/(?<!\r)\n\.\./.test(body));
      expect(read(`${body.replace(/(^|\r\n)\./g, '$1..')}\r\n.\r\n`, sizes)?.message).toBe(`${body}\r\n`);
    }),
    seeded,
  );
});

it('ends at the first CRLF.CRLF and nowhere else, whatever is sent', () => {
  fc.assert(
    fc.property(text, cuts, (wire, sizes) => {
      const end = `\r\n${wire}`.indexOf('\r\n.\r\n');
      expect(read(wire, sizes)?.rest).toBe(end < 0 ? undefined : wire.slice(end + 3));
    }),
    seeded,
  );
});
