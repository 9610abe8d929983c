import { Injectable } from '@nestjs/common';
import { SourceRequestStore } from '@postern/database';
import { MINUTE, SECOND, type TokenClaim, Unavailable } from '@postern/domain';
import { Batcher, withTimeout } from '@postern/runtime';
import type { Services } from '@postern/sources';
import { LRUCache } from 'lru-cache';
import { hash } from 'node:crypto';

const WAIT_MS = SECOND;
/**
 * While Postgres is down, a request must wait. One that would never come again is taken if its signature is this
 * new, and the router checks its token.
 */
const FRESH_MS = 5 * MINUTE;
const MAX_REMEMBERED = 20_000;

interface Pending {
  claim: TokenClaim;
  /** The digest that Postgres has for the token. */
  first?: string;
}

/** Binds each token to the first body that came with it, across all replicas. */
@Injectable()
export class TokenClaims {
  private readonly seen = new LRUCache<string, string>({ max: MAX_REMEMBERED });
  /** Claims that Postgres missed. They go first in the next write. */
  private unsaved: TokenClaim[] = [];
  private readonly writes = new Batcher<Pending>({ write: (batch) => this.write(batch) });

  constructor(private readonly store: SourceRequestStore) {}

  /** Also gives the claim for the router to check, unless Postgres has confirmed it in this call. */
  async claim(
    tenantId: string,
    { token, digest, signedAt, expiresAt, isRetried }: Parameters<Services['claimToken']>[0],
  ): Promise<{ isFirstBody: boolean; unchecked?: TokenClaim }> {
    const id = hash('sha256', `${tenantId}\n${token}`, 'base64');
    const claim = { id, digest, expires_at: new Date(expiresAt).toISOString() };
    const known = this.seen.get(id);
    if (known) return { isFirstBody: known === digest, unchecked: claim };
    const pending: Pending = { claim };
    try {
      await withTimeout(WAIT_MS, 'Postgres', this.writes.add(pending));
    } catch (error) {
      if (!(error instanceof Unavailable) || isRetried || Date.now() - signedAt > FRESH_MS) throw error;
    }
    const first = pending.first ?? this.seen.get(id) ?? digest;
    this.seen.set(id, first);
    return { isFirstBody: first === digest, unchecked: pending.first ? undefined : claim };
  }

  private async write(batch: Pending[]): Promise<void> {
    const claims = [...this.unsaved, ...batch.map(({ claim }) => claim)];
    this.unsaved = claims.slice(-MAX_REMEMBERED);
    const firsts = await this.store.claimTokens(claims);
    this.unsaved = [];
    for (const pending of batch) pending.first = firsts.get(pending.claim.id);
  }
}
