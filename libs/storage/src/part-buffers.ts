const MIB = 1024 * 1024;
/** The least that S3 takes for a part that is not the last. */
const SMALL_BYTES = 5 * MIB;
/** Most messages fit in this, and then need one request. S3 also saves itself the work of joining parts. */
const LARGE_BYTES = 16 * MIB;
const LARGE_BUFFERS = 4;

/** Gives each upload memory for one part. A few at a time get a large buffer, and nobody waits for one. */
export class PartBuffers {
  private largeInUse = 0;
  /** A new buffer for each upload would soon bring on a full garbage collection. The next of those frees these. */
  private readonly spare: WeakRef<Buffer>[] = [];

  async lend(upload: (buffer: Buffer) => Promise<void>): Promise<void> {
    if (this.largeInUse === LARGE_BUFFERS) return upload(Buffer.allocUnsafeSlow(SMALL_BYTES));
    const buffer = this.spare.pop()?.deref() ?? Buffer.allocUnsafeSlow(LARGE_BYTES);
    this.largeInUse++;
    try {
      await upload(buffer);
      // After a failure, a socket may still be sending from it.
      this.spare.push(new WeakRef(buffer));
    } finally {
      this.largeInUse--;
    }
  }
}
