import { Refusal } from '@postern/domain';
import type { SMTPServerDataStream } from 'smtp-server';
import { SMTPStream } from 'smtp-server/lib/smtp-stream';
import { Unstuffer } from './unstuffer';

/**
 * smtp-server's parser with another way to read a message. Its own ignores back-pressure on lines that begin with a
 * dot, and passes on bytes beyond the size limit.
 *
 * Emits `message-end` at the final dot, and `endless` when a message reaches twice the limit with no end.
 */
export class MessageParser extends SMTPStream {
  private unstuffer = new Unstuffer();

  override startDataMode(maxBytes?: number | string | null): SMTPServerDataStream {
    this.unstuffer = new Unstuffer();
    // The reader may not be listening yet when the client leaves. It finds the error on the stream.
    return super.startDataMode(maxBytes).on('error', () => undefined);
  }

  override _feedDataStream(chunk: Buffer, done: (error?: Error | null) => void): void {
    const { content, rest } = this.unstuffer.feed(chunk);
    const stream = this._dataStream;
    this._countDataBytes(content.length);
    if (this.dataBytes > this._maxBytes) stream?.destroy(tooLarge(this._maxBytes));

    if (rest) {
      this._endDataMode(content, rest, done);
      this.emit('message-end');
    } else if (this.dataBytes > 2 * this._maxBytes) {
      this.emit('endless', tooLarge(this._maxBytes));
      done();
    } else if (stream?.writable && !stream.write(content)) {
      const resume = () => {
        stream.off('drain', resume).off('close', resume);
        done();
      };
      stream.on('drain', resume).on('close', resume);
    } else {
      done();
    }
  }
}

function tooLarge(maxBytes: number): Refusal {
  return new Refusal('too_large', `The message is over the limit of ${maxBytes} bytes.`);
}
