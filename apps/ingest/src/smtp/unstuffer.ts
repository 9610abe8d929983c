const CR = 0x0d;
const LF = 0x0a;
const DOT = 0x2e;
const LINE_WITH_DOT = Buffer.from('\n.');
const CRLF = Buffer.from('\r\n');

/**
 * Turns what follows DATA back into the message, however it is cut into chunks. Only CRLF.CRLF ends it.
 *
 * A dot after CRLF is stuffing (RFC 5321, 4.5.2). After a bare LF only the first of two dots is: senders that leave
 * such line ends alone, as Python's smtplib does, still stuff there.
 */
export class Unstuffer {
  /** The last two bytes passed on, then any that cannot be judged yet. DATA's own line end comes first. */
  private carried: Buffer = CRLF;

  /** `rest` is what follows the final dot, once that has come. */
  feed(chunk: Buffer): { content: Buffer; rest?: Buffer } {
    const bytes = Buffer.concat([this.carried, chunk]);
    const pieces: Buffer[] = [];
    let from = 2;
    let until = bytes.length;
    let rest: Buffer | undefined;

    for (let lf = bytes.indexOf(LINE_WITH_DOT, 1); lf >= 0; lf = bytes.indexOf(LINE_WITH_DOT, lf + 2)) {
      const dot = lf + 1;
      const next = bytes[dot + 1];
      const afterCrlf = bytes[lf - 1] === CR;
      const mayEnd = afterCrlf && next === CR;
      if (mayEnd && bytes[dot + 2] === LF) rest = bytes.subarray(dot + 3);
      if (rest || next === undefined || (mayEnd && dot + 2 === bytes.length)) {
        until = dot;
        break;
      }
      if (afterCrlf || next === DOT) {
        pieces.push(bytes.subarray(from, dot));
        from = dot + 1;
      }
    }

    this.carried = Buffer.from(bytes.subarray(until - 2));
    const last = bytes.subarray(from, until);
    return { content: pieces.length > 0 ? Buffer.concat([...pieces, last]) : last, rest };
  }
}
