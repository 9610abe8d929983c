import { Injectable } from '@nestjs/common';
import { parsingTurns } from '@postern/api';
import {
  canonicalAddress,
  derivedId,
  FairLimiter,
  type Head,
  MAX_RECIPIENTS,
  OverShare,
  readHead,
  Refusal,
  storable,
  Unavailable,
} from '@postern/domain';
import { DeadlineProducer } from '@postern/kafka';
import { ACCEPTED_MAIL } from '@postern/messages';
import { BurstLimiter } from '@postern/runtime';
import { ObjectStore, Ownership, rawKey } from '@postern/storage';
import type { Readable } from 'node:stream';
import { acceptedEmails } from '../accepted-count';
import { Quotas } from '../quotas';
import { Incoming } from './incoming';
import { Recipients } from './recipients';

/** RFC 5321 suggests at least this many Received fields before a loop is assumed. */
const MAX_HOPS = 100;
/** Each upload to S3 holds 5 MiB, or for a few 16. One tenant gets half of them. */
const [UPLOADS, RESERVED_UPLOADS] = [32, 16];
const MAX_WAITING_UPLOADS = 250;
/** An address list is slower to read than JSON, so in a turn each of its characters counts as this many bytes. */
const BYTES_PER_LIST_CHAR = 16;
/** Lists up to this length, which is about thirty addresses, are read at once. */
const SHORT_LIST_CHARS = 1024;

export interface Submission {
  content: Readable;
  from?: string;
  /** Checked already. Without them, the header's recipients count. */
  to?: string[];
  ip?: string;
  helo?: string;
  /** The result of SPF at the provider that received the message. */
  spf?: string;
  /** Over HTTP, only the caller's domains count. */
  tenantId?: string;
  /** The same for each repeat of a call with an Idempotency-Key. */
  callId?: string;
}

/** Makes a message durable, as one email for each tenant that it is addressed to. */
@Injectable()
export class EmailIntake {
  private readonly uploads = new FairLimiter(UPLOADS, RESERVED_UPLOADS);
  private readonly bursts = new BurstLimiter();

  constructor(
    private readonly recipients: Recipients,
    private readonly store: ObjectStore,
    private readonly ownership: Ownership,
    private readonly producer: DeadlineProducer,
    private readonly quotas: Quotas,
  ) {}

  /** Gives the id of the first recipient's email. */
  async accept(submission: Submission): Promise<string> {
    const incoming = new Incoming(submission.content);
    try {
      return await this.receive(incoming, submission);
    } finally {
      incoming.release();
    }
  }

  private async receive(incoming: Incoming, submission: Submission): Promise<string> {
    const start = await incoming.start();
    if (start.length === 0 && submission.tenantId)
      throw new Refusal('invalid', 'The body is empty. Send the raw message.');
    const head = readHead(start);
    if (head.hops > MAX_HOPS)
      throw new Refusal('invalid', `The message has passed more than ${MAX_HOPS} servers: it is in a loop.`);

    const nonce = this.ownership.newNonce();
    const [first, ...others] = await this.share(submission, head);
    if (!first) throw new Refusal('invalid', "to: no route covers any of the header's recipients. Name one with ?to=.");
    // Over SMTP each recipient passed the quota already, and one answer now stands for all the tenants.
    if (submission.tenantId) this.quotas.check(submission.tenantId);
    for (const { tenant_id } of [first, ...others]) this.quotas.count(tenant_id, 1);
    const stored = !incoming.ended;
    if (stored) {
      const key = rawKey({ tenant_id: first.tenant_id, nonce });
      await this.upload(key, incoming.stream(start), submission.tenantId);
      for (const { tenant_id } of others) await this.store.copy(key, rawKey({ tenant_id, nonce }));
    }

    // Without a Message-ID and a Date, two messages with the same bytes may well be two messages.
    const { from, ip, helo, spf, callId } = submission;
    const identity = head.identified ? incoming.digest() : `${callId ?? nonce} ${incoming.digest()}`;
    const acceptFor = async ({ tenant_id, to }: typeof first) => {
      const id = derivedId('email', tenant_id, identity, ...to.map(canonicalAddress).sort());
      await this.bursts.wait(tenant_id);
      const body = stored ? Buffer.alloc(0) : start;
      await this.producer.send(ACCEPTED_MAIL, {
        kind: 'email',
        id,
        tenant_id,
        nonce,
        accepted_at: Date.now(),
        from,
        to,
        ip,
        helo,
        spf,
        size_bytes: incoming.size,
        stored,
        body,
      });
      acceptedEmails.inc();
      return id;
    };
    const [id] = await Promise.all([acceptFor(first), ...others.map(acceptFor)]);
    return id;
  }

  /** SMTP has its limits on connections. There, a few slow strangers could take all of a tenant's turns. */
  private upload(key: string, content: AsyncIterable<Buffer>, callerId?: string): Promise<void> {
    if (!callerId) return this.store.upload(key, content);
    if (this.uploads.waitingOf(callerId) >= MAX_WAITING_UPLOADS) throw new OverShare('250 large messages');
    return this.uploads.run(callerId, () => this.store.upload(key, content));
  }

  /** Each tenant's own recipients, once each. */
  private async share({ to, tenantId }: Submission, head: Head): Promise<{ tenant_id: string; to: string[] }[]> {
    const listChars = to ? 0 : head.recipientChars;
    if (listChars > SHORT_LIST_CHARS) await parsingTurns.turnOf(tenantId ?? '', BYTES_PER_LIST_CHAR * listChars);
    const addresses = [
      ...new Map((to ?? head.recipients).map((address) => [canonicalAddress(address), storable(address)])).values(),
    ];
    if (addresses.length > MAX_RECIPIENTS) throw new Refusal('invalid', 'to: takes at most 1,000 recipients.');
    const owners = await Promise.all(addresses.map((address) => this.recipients.tenantOf(address, tenantId)));
    // It was taken a moment ago. Dropping it now would lose mail, so the sender must try again and be refused.
    if (to && owners.includes(undefined)) throw new Unavailable('A recipient', 'its route was just removed');
    return [...new Set(owners)].flatMap((tenant_id) =>
      tenant_id ? { tenant_id, to: addresses.filter((_, at) => owners[at] === tenant_id) } : [],
    );
  }
}
