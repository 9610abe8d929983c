import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import {
  type AcceptedEmail,
  derivedId,
  type Email,
  factsOf,
  FairLimiter,
  parseAddress,
  type StoredEmail,
  wholeSeconds,
} from '@postern/domain';
import { MailReader, type ReadResult } from '@postern/mail';
import { BurstLimiter } from '@postern/runtime';
import { attachmentKey, ObjectStore, rawKey, textKey } from '@postern/storage';
import pLimit from 'p-limit';

/** A message with a thousand parts must not take a thousand connections. */
const PUTS_AT_ONCE = 4;
/**
 * Of all emails together, and half for one tenant. More would only queue in this process and in S3, ahead of the others'.
 * A server on this machine needs fewer to be kept busy.
 */
const SMALL_PUTS_AT_ONCE = { local: 56, remote: 128 };
/** Larger objects take no turn, so that small ones never wait for them. The limits on large emails keep them few. */
const SMALL_OBJECT_BYTES = 256 * 1024;
const MAX_KEPT_ROUTES = 100;
/** In characters. Patterns read whole values, so anyone who pads a header beyond this can make them slow. */
const LONG_HEADER = 32 * 1024;

type Content = Omit<ReadResult, 'attachments' | 'textJson'> & Pick<Email, 'attachments'>;

/** Reads a message, stores its parts, and decides where it goes. The caller confirms the catalog first. */
@Injectable()
export class EmailProcessor {
  private readonly smallPuts: FairLimiter;
  /** Where their look-ups time out together, many emails are ready to be stored at once. */
  private readonly bursts = new BurstLimiter();

  constructor(
    private readonly reader: MailReader,
    private readonly store: ObjectStore,
    private readonly catalog: Catalog,
  ) {
    this.smallPuts = new FairLimiter(SMALL_PUTS_AT_ONCE[store.isLocal ? 'local' : 'remote'], Infinity);
  }

  /** What it gives holds none of the message's parts. For a long header that it may not take, it stores and gives nothing. */
  async readAndStore(accepted: AcceptedEmail, takesLongHeader: boolean): Promise<Content | undefined> {
    const { id, tenant_id, from, to, ip, helo, spf, stored } = accepted;
    const raw = stored ? await this.store.read(rawKey(accepted)) : accepted.body;
    const { attachments, textJson, ...reading } = await this.reader.read({
      raw,
      from,
      to,
      ip,
      helo,
      spf,
      receivedAt: accepted.accepted_at,
      tenantId: tenant_id,
    });
    const headerLength = reading.fields.reduce((sum, [, value]) => sum + value.length, 0);
    if (headerLength > LONG_HEADER && !takesLongHeader) return undefined;
    const files = attachments.map((attachment, index) => ({
      id: derivedId('attachment', id, index),
      ...attachment,
    }));

    const objects = new Map(files.map((file) => [attachmentKey(accepted, file.id), file.content]));
    if (textJson) objects.set(textKey(accepted), textJson);
    if (!stored) objects.set(rawKey(accepted), accepted.body);
    const limit = pLimit(PUTS_AT_ONCE);
    await Promise.all([...objects].map(([key, body]) => limit(() => this.put(tenant_id, key, body))));
    return { ...reading, attachments: files.map(({ content, ...attachment }) => attachment) };
  }

  async route(accepted: AcceptedEmail, reading: Content, signal: AbortSignal): Promise<StoredEmail> {
    const { id, tenant_id, nonce, from, to } = accepted;
    const { results, matches, lifecycle, unblocked } = await this.catalog
      .routing(tenant_id)
      .decide(to, factsOf(from, reading), signal);
    const ran = results.filter(({ result }) => result === 'matched');
    const blocked = unblocked.length === 0;
    // A receiver files mail under its envelope's recipients, so it must not see those for whom it is blocked.
    const shown = blocked ? to : unblocked;
    const email: Email = {
      id,
      received_at: wholeSeconds(accepted.accepted_at),
      size_bytes: accepted.size_bytes,
      envelope: { from, to: shown, tag: shown.map((address) => parseAddress(address).tag).find(Boolean) },
      headers: reading.headers,
      body: reading.body,
      attachments: reading.attachments,
      authentication: reading.authentication,
      spam: reading.spam,
      source: reading.source,
      automatic: reading.automatic,
      parse_error: reading.parse_error,
    };
    const received_at = new Date(accepted.accepted_at);
    return {
      id,
      tenant_id,
      nonce,
      received_at,
      email,
      arc: reading.arc.result,
      matches,
      routes: ran.slice(0, MAX_KEPT_ROUTES).map(({ route }) => ({ id: route.id, name: route.name })),
      blocked,
      reports: lifecycle ? reading.reports : [],
    };
  }

  private async put(tenantId: string, key: string, body: Buffer): Promise<void> {
    const put = () => this.store.put(key, body);
    if (body.length > SMALL_OBJECT_BYTES) return put();
    await this.bursts.wait(tenantId);
    return this.smallPuts.run(tenantId, put);
  }
}
