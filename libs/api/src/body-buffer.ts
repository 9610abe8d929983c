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
