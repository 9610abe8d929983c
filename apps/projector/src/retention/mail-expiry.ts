import { Injectable } from '@nestjs/common';
import { EmailStore, type RetentionRun, RetentionStore } from '@postern/database';
import { DAY } from '@postern/domain';
import { itemsFrom, TopicReader } from '@postern/kafka';
import { ACCEPTED_MAIL, DEAD_LETTERS, isEmail } from '@postern/messages';
import { logger } from '@postern/runtime';
import { isAmbiguousKey, keysOf, ObjectStore, type Owner, ownerOfKey, Ownership } from '@postern/storage';

/** A large bucket is gone through over several runs. */
const PAGES_PER_RUN = 200;
const KEPT_WARNING =
  "Old objects of version 0.2.0 that no email owns are kept, because they may be another installation's. " +
  'If nobody else uses the bucket, set POSTERN_S3_BUCKET_EXCLUSIVE=true.';

/** On a disk that ignores case, the local S3 server lists the objects of `acme` and `Acme` under one of the two. */
const nameOf = ({ tenant_id, nonce }: Owner) => `${tenant_id.toLowerCase()}/${nonce}`;

/** Deletes old emails, and this installation's objects that no email owns. */
@Injectable()
export class MailExpiry {
  constructor(
    private readonly store: ObjectStore,
    private readonly ownership: Ownership,
    private readonly reader: TopicReader,
    private readonly emails: EmailStore,
    private readonly retention: RetentionStore,
  ) {}

  async expire(run: RetentionRun): Promise<void> {
    for (const row of await this.emails.unfinishedErasures(run.session)) {
      await this.store.delete(keysOf(row, row.attachments));
      await this.emails.finishErasure(row, run.session);
    }
    // The row goes first. A crash in between leaves orphaned objects, and never an email that lacks its own.
    await this.emails.expire(run, run.startedAt, (rows) =>
      this.store.delete(rows.flatMap((row) => keysOf(row, row.attachments))),
    );
    const isOurs = await this.ownership.keyFilter();
    await this.deleteOrphans(run, isOurs);
    await this.store.abortUploads(new Date(Date.now() - DAY), isOurs);
  }

  /** An orphaned object is kept as long as any mail, so a database that was restored from a backup costs no message early. */
  private async deleteOrphans(
    { session, horizon, lateTenants, signal }: RetentionRun,
    isOurs: (key: string) => boolean,
  ): Promise<void> {
    const owned = await this.ownedByDeadLetters();
    const late = new Set([...lateTenants].map((id) => id.toLowerCase()));
    let after: string | undefined = (await this.retention.lastRun(session)).last_object;
    let kept = 0;
    for (let pages = 0; pages < PAGES_PER_RUN && after !== undefined; pages++) {
      signal.throwIfAborted();
      const objects = await this.store.list(after);
      const old = objects.flatMap(({ key, writtenAt }) => {
        const owner = (isOurs(key) || isAmbiguousKey(key)) && ownerOfKey(key);
        // A message that still waits for the router has no row yet.
        if (!owner || late.has(owner.tenant_id.toLowerCase())) return [];
        return writtenAt < horizon && !owned.has(nameOf(owner)) ? { key, ...owner } : [];
      });
      const nonces = old.map(({ nonce }) => nonce);
      const stored = new Set((await this.emails.findOwners(nonces, session)).map(nameOf));
      const orphans = old.flatMap((object) => (stored.has(nameOf(object)) ? [] : object.key));
      await this.store.delete(orphans.filter(isOurs));
      kept += orphans.filter((key) => !isOurs(key)).length;
      after = objects.at(-1)?.key;
      await this.retention.setLastObject(after ?? '', session);
    }
    if (kept > 0) logger.warn({ objects: kept }, KEPT_WARNING);
  }

  private async ownedByDeadLetters(): Promise<Set<string>> {
    const owned = new Set<string>();
    for await (const letters of this.reader.read(DEAD_LETTERS, await this.reader.spans(DEAD_LETTERS))) {
      for (const email of itemsFrom(ACCEPTED_MAIL, letters).filter(isEmail)) owned.add(nameOf(email));
    }
    return owned;
  }
}
