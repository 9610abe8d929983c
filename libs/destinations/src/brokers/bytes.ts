/** Big-endian fields, which Kafka and AMQP both use. */

export function int(size: number, value: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  if (value < 0) bytes.writeIntBE(value, 0, size);
  else bytes.writeUIntBE(value, 0, size);
  return bytes;
}

/** The value, after its length in `size` bytes. */
export function sized(size: number, value: string | Buffer): Buffer {
  const length = Buffer.byteLength(value);
  const bytes = Buffer.allocUnsafe(size + length);
  bytes.writeUIntBE(length, 0, size);
  if (typeof value === 'string') bytes.write(value, size);
  else bytes.set(value, size);
  return bytes;
}

/** Reads a broker's answer. It throws at the end of the bytes, so no length in them can make it loop or allocate. */
export class Reader {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  take(size: number): Buffer {
    if (size < 0 || this.at + size > this.bytes.length) throw new RangeError('The answer ends too early');
    return this.bytes.subarray(this.at, (this.at += size));
  }

  int(size: number): number {
    return this.take(size).readIntBE(0, size);
  }

  uint(size: number): number {
    return this.take(size).readUIntBE(0, size);
  }

  /** A value after its length. Kafka's null, which has the length -1, is read as empty. */
  sized(size: number): Buffer {
    return this.take(size === 1 ? this.uint(1) : Math.max(this.int(size), 0));
  }

  /** `readItem` must read at least one byte. */
  list<T>(readItem: () => T): T[] {
    const items = [];
    for (let left = this.int(4); left > 0; left--) items.push(readItem());
    return items;
  }
}
