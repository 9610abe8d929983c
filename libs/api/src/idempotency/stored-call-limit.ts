import { Injectable } from '@nestjs/common';
import { CALL_ROW_BYTES, IdempotentCallStore } from '@postern/database';
import { OverQuota, SECOND } from '@postern/domain';
import { Settings } from '@postern/runtime';

const MIB = 1024 * 1024;
/** A tenant's calls are summed up again once this process has stored this part of the limit for it. */
const RECOUNT_PART = 1 / 100;
/** A tenant that is at its limit is refused for this long before its calls are summed up again. */
const REFUSE_SECONDS = 10;
const MAX_TENANTS = 10_000;

class TooManyStoredCalls extends OverQuota {
  constructor(megabytes: number) {
    super(
      `This tenant's calls with an Idempotency-Key have stored ${megabytes} MiB within a day. Wait until some expire, or ask the operator to raise POSTERN_MAX_STORED_CALLS_MB.`,
      REFUSE_SECONDS,
    );
  }
}

interface Count {
  isFull: Promise<boolean>;
  validUntil: number;
  bytesSince: number;
}

/** Limits what one tenant's calls keep in Postgres. Each replica may let it pass the limit by a hundredth. */
@Injectable()
export class StoredCallLimit {
  private readonly counts = new Map<string, Count>();
  private readonly megabytes: number;

  constructor(
    private readonly store: IdempotentCallStore,
    settings: Settings,
  ) {
    this.megabytes = settings.values.max_stored_calls_mb;
  }

  /** Throws if the tenant may store no more calls. */
  async check(tenantId: string): Promise<void> {
    let count = this.counts.get(tenantId);
    if (!count || performance.now() > count.validUntil || count.bytesSince >= this.megabytes * MIB * RECOUNT_PART)
      count = this.count(tenantId);
    if (await count.isFull) throw new TooManyStoredCalls(this.megabytes);
    count.bytesSince += CALL_ROW_BYTES;
  }

  noteAnswer(tenantId: string, bytes: number): void {
    const count = this.counts.get(tenantId);
    if (count) count.bytesSince += bytes;
  }

  private count(tenantId: string): Count {
    if (this.counts.size >= MAX_TENANTS) this.counts.clear();
    const isFull = this.store.bytesOf(tenantId).then((bytes) => bytes >= this.megabytes * MIB);
    const count = { isFull, validUntil: Infinity, bytesSince: 0 };
    isFull.then(
      (full) => (count.validUntil = full ? performance.now() + REFUSE_SECONDS * SECOND : Infinity),
      () => (count.validUntil = 0),
    );
    this.counts.set(tenantId, count);
    return count;
  }
}
