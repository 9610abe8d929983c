import { MessageChannel } from 'node:worker_threads';

const FREED_FROM_BYTES = 1024 * 1024;

/** Collects a request's body. */
export class BodyBuffer {
  size = 0;
  private chunks: Buffer[] = [];
  private whole?: Buffer;

  add(chunk: Buffer): void {
    if (this.whole) chunk.copy(this.whole, this.size);
    else this.chunks.push(chunk);
    this.size += chunk.length;
  }

  /** For a large body of known length. Its chunks are then freed young, and it is not in memory twice at its end. */
  reserve(length: number): void {
    this.whole = Buffer.allocUnsafeSlow(length);
    let at = 0;
    for (const chunk of this.chunks.splice(0)) at += chunk.copy(this.whole, at);
  }

  /** Gives the body, and keeps nothing of it. */
  take(): Buffer {
    const { whole, chunks } = this;
    [this.whole, this.chunks] = [undefined, []];
    if (whole) return whole.subarray(0, this.size);
    return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  }
}

/**
 * Gives a large body's memory back now, which leaves it and all views of it empty. It would otherwise stay until a full
 * collection, and a stream of such bodies would keep hundreds of megabytes.
 */
export function freeBody(body: Buffer): void {
  if (body.length < FREED_FROM_BYTES || body.length !== body.buffer.byteLength) return;
  // Node 20 has no `ArrayBuffer.transfer`, but it frees what is sent to a port that nothing reads any more.
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(null, [body.buffer as ArrayBuffer]);
  port2.close();
}
