import { Refusal, SECOND, Unavailable } from '@postern/domain';
import type { Readable } from 'node:stream';

const MIB = 1024 * 1024;
/** A tenant has room for its largest request and many small ones, and cannot fill the process's share alone. */
const [TENANT_BYTES, PROCESS_BYTES] = [96 * MIB, 256 * MIB];
/** Anyone who knows a source's URL can upload slowly. After this long, an upload gives way when another needs its room. */
const PROTECTED_MS = 5 * SECOND;

/** The memory that one request holds. */
export interface BodyLease {
  /** Reads a whole stream, and leaves it open on an error. */
  read: (stream: Readable, maxBytes: number) => Promise<Buffer>;
  release: () => void;
}

/** A body that is still arriving. */
interface Upload {
  tenantId: string;
  startedAt: number;
  /** Frees its bytes at once. Its request then fails with its next chunk. */
  discard: () => void;
}

const noRoom = () => new Unavailable('Memory for one more large request');

/** A body must be read whole before its signature can be checked, so the bytes that are held at once are bounded. */
export class BodyBudget {
  private readonly byTenant = new Map<string, number>();
  /** The oldest first. */
  private readonly uploads = new Set<Upload>();
  private total = 0;

  constructor(private readonly now = () => performance.now()) {}

  lease(tenantId: string): BodyLease {
    let held = 0;
    const hold = (bytes: number) => {
      held += bytes;
      this.add(tenantId, bytes);
    };
    const read = async (stream: Readable, maxBytes: number) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const discard = () => {
        this.uploads.delete(upload);
        chunks.length = 0;
        hold(-size);
      };
      const upload = { tenantId, startedAt: this.now(), discard };
      this.uploads.add(upload);
      try {
        for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
          if (!this.uploads.has(upload)) break;
          hold(chunk.length);
          if ((size += chunk.length) > maxBytes)
            throw new Refusal('too_large', `The body is over the limit of ${maxBytes} bytes.`);
          if (!this.makeRoom(upload)) throw noRoom();
          chunks.push(chunk);
        }
        if (!this.uploads.has(upload)) throw noRoom();
        return Buffer.concat(chunks);
      } finally {
        this.uploads.delete(upload);
      }
    };
    return { read, release: () => hold(-held) };
  }

  /** Discards slow uploads that began before this one, until the limits hold. Says whether they do. */
  private makeRoom(upload: Upload): boolean {
    const { tenantId } = upload;
    for (const older of this.uploads) {
      if (this.fits(tenantId) || older === upload || this.now() - older.startedAt < PROTECTED_MS) break;
      if (older.tenantId === tenantId || this.heldBy(tenantId) <= TENANT_BYTES) older.discard();
    }
    return this.fits(tenantId);
  }

  /** A tenant that holds little is never turned away because others hold much. */
  private fits(tenantId: string): boolean {
    const own = this.heldBy(tenantId);
    return own <= TENANT_BYTES && (this.total <= PROCESS_BYTES || own <= MIB);
  }

  private heldBy(tenantId: string): number {
    return this.byTenant.get(tenantId) ?? 0;
  }

  private add(tenantId: string, bytes: number): void {
    const own = this.heldBy(tenantId) + bytes;
    if (own > 0) this.byTenant.set(tenantId, own);
    else this.byTenant.delete(tenantId);
    this.total += bytes;
  }
}
