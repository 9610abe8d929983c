const MAX_SPARE_BYTES = 12 * 1024 * 1024;

/** Buffers that are used again. V8 answers a steady flow of new ones with full collections. */
export class SpareBuffers {
  /** The one that was given back last is first. */
  private readonly spare: Buffer[] = [];

  /** The buffer has at least this size, and holds whatever was written to it before. */
  take(bytes: number): Buffer {
    const size = 2 ** Math.ceil(Math.log2(bytes));
    const place = this.spare.findIndex(({ length }) => length >= size && length <= 4 * size);
    return (place < 0 ? undefined : this.spare.splice(place, 1)[0]) ?? Buffer.allocUnsafeSlow(size);
  }

  /** Nothing may read or write the buffer afterwards. */
  giveBack(buffer: Buffer): void {
    this.spare.unshift(buffer);
    let bytes = 0;
    const firstExtra = this.spare.findIndex(({ length }) => (bytes += length) > MAX_SPARE_BYTES);
    if (firstExtra >= 0) this.spare.length = firstExtra;
  }
}
