import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Authenticator, type Caller, isHiddenFrom } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { isNotice, type LogRecord, Refusal, SECOND, statusAfter, Unavailable } from '@postern/domain';
import { Cluster, itemsOf, type Span, TopicReader } from '@postern/kafka';
import { type Incoming, LOG } from '@postern/messages';
import { repeatEvery, retryWhileUnavailable, Tasks, warnThrottled, withTimeout } from '@postern/runtime';
import { Readable } from 'node:stream';
import type { StreamFilter } from './delivery-schemas';
import { PacedQueue } from './paced-queue';

/** More than one fetch can bring. A watcher that has this many records unread is cut off, and so are a tenant's. */
const MAX_UNREAD = 30_000;
const MAX_WATCHERS_PER_TENANT = 100;
const RECHECK_MS = SECOND / 2;
/** It finds a record's tenant without the cost of decoding, which most records never need. */
const TENANT = /"tenant_id":"([^"]+)"/;

export interface Watch extends StreamFilter, Pick<Caller, 'tenantId' | 'portal'> {
  /** As the caller sent it. The stream ends when it no longer holds. */
  authorization?: string;
}

interface Audience {
  streams: Map<Readable, Watch>;
  /** The tenant's records that no stream has been given yet. */
  unread: PacedQueue<Incoming>;
}

/** Passes the log on as it is written. All watchers of a process share one reader, which stops with the last. */
@Injectable()
export class LiveLog implements BeforeApplicationShutdown {
  private readonly watchers = new Map<string, Audience>();
  private readonly tasks = new Tasks((error) => warnThrottled(String(error)));
  private reading?: { started: Promise<unknown>; stop: AbortController };
  private isStopping = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly gate: Authenticator,
    private readonly catalog: Catalog,
  ) {}

  /** Gives a stream of every fitting record that is logged from now on. Destroy it to stop watching. */
  async watch(watch: Watch): Promise<Readable & AsyncIterable<LogRecord>> {
    if (this.isStopping) throw new Unavailable('This replica', 'it is stopping');
    const own = this.watchers.get(watch.tenantId) ?? {
      streams: new Map<Readable, Watch>(),
      unread: new PacedQueue((record: Incoming) => this.pass(record)),
    };
    if (own.streams.size >= MAX_WATCHERS_PER_TENANT) {
      throw new Refusal('conflict', `This tenant has ${MAX_WATCHERS_PER_TENANT} streams open. Close one.`);
    }
    const stream = new Readable({ objectMode: true, read: () => undefined });
    own.streams.set(stream, watch);
    this.watchers.set(watch.tenantId, own);
    stream.once('close', () => this.forget(stream, watch));
    try {
      await (this.reading ??= this.start()).started;
      return stream;
    } catch (error) {
      stream.destroy();
      throw error;
    }
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.isStopping = true;
    for (const [stream] of this.all()) stream.destroy();
    await this.tasks.settle();
  }

  private start() {
    const reader = new TopicReader(this.cluster);
    const stop = new AbortController();
    const started = withTimeout(6 * SECOND, 'Kafka', reader.spans(LOG));
    const following = started.then((spans) => this.follow(reader, spans, stop.signal));
    this.tasks.add(following.finally(() => reader.onApplicationShutdown()));
    void repeatEvery(RECHECK_MS, stop.signal, () => this.recheckKeys());
    return { started, stop };
  }

  private forget(stream: Readable, { tenantId }: Watch): void {
    const own = this.watchers.get(tenantId);
    own?.streams.delete(stream);
    if (own?.streams.size === 0) {
      own.unread.clear();
      this.watchers.delete(tenantId);
    }
    if (this.watchers.size > 0) return;
    this.reading?.stop.abort();
    this.reading = undefined;
  }

  private async follow(reader: TopicReader, past: Span[], signal: AbortSignal): Promise<void> {
    const spans = past.map(({ partition, to }) => ({ partition, from: to, to: Infinity }));
    for (;;) {
      const records = await retryWhileUnavailable(() => reader.fetch(LOG, spans), signal);
      if (signal.aborted) return;
      for (const record of records) this.queue(record);
    }
  }

  private queue(record: Incoming): void {
    const own = this.watchers.get(TENANT.exec(record.value.toString())?.[1] ?? '');
    if (!own) return;
    if (own.unread.length < MAX_UNREAD) own.unread.add(record);
    else for (const stream of own.streams.keys()) stream.destroy();
  }

  /** Gives the steps that it took: one for the record, and one for each stream. */
  private pass(stored: Incoming): number {
    const [record] = itemsOf(LOG, [stored]);
    const streams = record && this.watchers.get(record.tenant_id)?.streams;
    if (!streams) return 1;
    for (const [stream, { webhook_id, status, portal }] of streams) {
      if ((webhook_id && webhook_id !== record.webhook_id) || (status && status !== statusAfter(record))) continue;
      if (isHiddenFrom({ portal }, record) || (portal && this.mayBeMailNotice(record))) continue;
      if (stream.readableLength >= MAX_UNREAD) stream.destroy();
      else stream.push(record);
    }
    return 1 + streams.size;
  }

  /** A record does not say what a notice is about. A webhook whose address was set in the portal gets none about mail. */
  private mayBeMailNotice({ event_type, webhook_id }: LogRecord): boolean {
    return isNotice(event_type) && !this.catalog.webhooks.get(webhook_id)?.url_by_portal;
  }

  private async recheckKeys(): Promise<void> {
    await Promise.all(
      this.all().map(([stream, watch]) =>
        // The key was known, so a look-up that cannot be confirmed also means that it is gone.
        this.gate.authenticate('read', watch.authorization, watch.tenantId, { portal: true }).then(
          ({ portal }) => (watch.portal = portal),
          () => stream.destroy(),
        ),
      ),
    );
  }

  private all(): [Readable, Watch][] {
    return [...this.watchers.values()].flatMap(({ streams }) => [...streams]);
  }
}
