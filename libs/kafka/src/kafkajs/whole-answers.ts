import type { OnReadOpts } from 'node:net';

const LENGTH_BYTES = 4;
/** Most answers fit in one read of this size. */
const FIRST_READ_BYTES = 16 * 1024;
/** Far more than a fetch asks for. The first bytes of an answer in HTTP or TLS give a larger length. */
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;

/**
 * Gives a socket's `onread` option, which reads each of Kafka's answers into one buffer of its size. Otherwise each
 * is allocated twice, in chunks and then whole, and V8 answers so many buffers with full collections.
 */
export function readWholeAnswers(onAnswer: (answer: Buffer) => void, onFault: (error: Error) => void): OnReadOpts {
  const scratch = Buffer.allocUnsafeSlow(FIRST_READ_BYTES);
  /** While there is none, `scratch` is being filled. */
  let answer: Buffer | undefined;
  let filled = 0;

  function splitScratch(): void {
    let rest = scratch.subarray(0, filled);
    while (rest.length >= LENGTH_BYTES) {
      const length = rest.readInt32BE();
      if (length < 0 || length > MAX_ANSWER_BYTES) throw new Error('the answer is not from Kafka');
      const next = Buffer.allocUnsafe(LENGTH_BYTES + length);
      filled = rest.copy(next);
      if (filled < next.length) {
        answer = next;
        return;
      }
      rest = rest.subarray(filled);
      onAnswer(next);
    }
    filled = rest.copy(scratch);
  }

  function takeIfWhole(current: Buffer): void {
    if (filled < current.length) return;
    [answer, filled] = [undefined, 0];
    onAnswer(current);
  }

  return {
    buffer: () => (answer ?? scratch).subarray(filled),
    callback: (bytes) => {
      filled += bytes;
      try {
        if (answer) takeIfWhole(answer);
        else splitScratch();
      } catch (error) {
        filled = 0;
        onFault(error as Error);
      }
      return true;
    },
  };
}
