import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { decrypt, encrypt } from '@postern/catalog';
import { type CallClaim, IdempotentCallStore } from '@postern/database';
import { idempotencyKey, messageOf, OverQuota, Refusal, SECOND, Unavailable, validate } from '@postern/domain';
import { repeatEvery, sleep, warnThrottled } from '@postern/runtime';
import type { Readable } from 'node:stream';
import { z } from 'zod';
import type { Caller } from '../caller';
import { bearerOf } from '../key-checks';
import { canonicalJson, readDigest, watchDigest } from './fingerprint';
import { derive, Seed } from './seed';
import { StoredCallLimit } from './stored-call-limit';

/** Leaves room within the 10 seconds in which a caller is promised an answer. */
const WAIT_MS = 8 * SECOND;
const POLL_MS = 100;
const CLEAN_UP_MS = 10 * SECOND;

const headersSchema = z.object({ 'Idempotency-Key': idempotencyKey });

export function checkIdempotencyKey(key: string): void {
  validate(headersSchema, { 'Idempotency-Key': key });
}

export interface KeyedCall {
  key: string;
  caller: Caller;
  authorization?: string;
  /** The route or RPC, and the ids that it names. */
  path: string[];
  /** All other input, as JSON. */
  input: unknown;
  /** A body that the handler reads itself. */
  stream?: Readable;
}

interface Answered {
  answer: unknown;
  streamDigest?: string;
}

const otherBody = () =>
  new Refusal('conflict', 'Idempotency-Key: was used for another request within the last day. Use a new key.');

/**
 * Carries out a call once, and gives its repeats the first answer. All that is stored is derived from the caller's own
 * API key or sealed with it. So Postgres alone reveals nothing, and no answer depends on the encryption key.
 */
@Injectable()
export class IdempotentCalls implements OnModuleInit, OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly store: IdempotentCallStore,
    private readonly limit: StoredCallLimit,
  ) {}

  onModuleInit(): void {
    void repeatEvery(CLEAN_UP_MS, this.stopping.signal, async () => {
      while (!this.stopping.signal.aborted && (await this.store.deleteExpired()));
    });
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  async run(call: KeyedCall, work: () => Promise<unknown>): Promise<unknown> {
    checkIdempotencyKey(call.key);
    const secret = derive(bearerOf(call.authorization), call.caller.tenantId, call.key, ...call.path);
    const [id, fingerprint] = [derive(secret, 'id'), derive(secret, 'input', canonicalJson(call.input))];
    // Mail is limited by the tenant's quota, and stores far more than this row. No tenant may lock the operator out.
    const tenantId = call.stream || call.caller.isOperator ? undefined : call.caller.tenantId;
    if (tenantId) await this.checkLimit(tenantId, id);

    for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; await sleep(POLL_MS)) {
      const claim = await this.store.claim(id, fingerprint, tenantId);
      if (claim) return this.carryOut(call, secret, claim, work);
      const stored = await this.store.find(id);
      if (stored && !stored.fingerprint.equals(fingerprint)) throw otherBody();
      if (!stored?.answer) continue;
      const { answer, streamDigest } = decrypt(derive(secret, 'answer'), id, stored.answer) as Answered;
      if (call.stream && (await readDigest(call.stream)) !== streamDigest) throw otherBody();
      return answer;
    }
    throw new Unavailable('The answer to a repeated call', 'the first call with its Idempotency-Key is under way');
  }

  /** A repeat stores nothing new, so it is answered at the limit too. */
  private checkLimit(tenantId: string, id: Buffer): Promise<void> {
    return this.limit.check(tenantId).catch(async (error: unknown) => {
      if (!(error instanceof OverQuota && (await this.store.find(id)))) throw error;
    });
  }

  private async carryOut(call: KeyedCall, secret: Buffer, claim: CallClaim, work: () => Promise<unknown>) {
    call.caller.seed = new Seed(derive(secret, 'seed', claim.nonce), claim.created_at);
    const digest = call.stream && watchDigest(call.stream);
    const answer = await work().catch(async (error: unknown) => {
      // Any other failure, and any earlier try, may have had an effect that a repeat must find by the same seed.
      const hadNoEffect = claim.tries === 1 && (error instanceof Refusal || error instanceof OverQuota);
      await (hadNoEffect ? this.store.forget(claim) : this.store.release(claim)).catch(warn);
      throw error;
    });
    const answered: Answered = { answer, streamDigest: digest?.() };
    const sealed = encrypt(derive(secret, 'answer'), claim.id, answered);
    await this.store.answer(claim, sealed).catch(warn);
    this.limit.noteAnswer(call.caller.tenantId, sealed.length);
    return answer;
  }
}

/** The caller must hear the call's own result. A repeat takes the call over, as it does after a crash. */
function warn(error: unknown): void {
  warnThrottled(`The end of a call with an Idempotency-Key was not stored: ${messageOf(error)}`);
}
