import { Injectable } from '@nestjs/common';
import { type Event, fingerprintOf, MINUTE } from '@postern/domain';
import { Batcher } from '@postern/runtime';
import { arraysOf, type Column, column, idFrom, idsOf, selectOf } from '../../columns';
import { Database } from '../../database';
import { sqlStateOf, UNIQUE_VIOLATION } from '../../sql-faults';
import { prepared } from '../../statements';
import { Store } from '../store';
import { keyArrays, OLD_KEYS } from '../upgrade/old-tables';
import { UpgradeStore } from '../upgrade/upgrade-store';

/** The acceptance that has an idempotency key. Release 0.2.0 stored no fingerprint. */
export interface Claim {
  nonce: number;
  fingerprint: number | null;
}

/** A nonce ends in random hex digits, and 52 bits of them tell two acceptances apart. */
const shortNonceOf = ({ nonce = '' }: Event) => parseInt(nonce.slice(-13), 16);

export const isClaimOf = (claim: Claim, event: Event): boolean => claim.nonce === shortNonceOf(event);

const COLUMNS: Record<string, Column<Event>> = {
  id: column.id(({ id }) => id),
  nonce: column.bigint(shortNonceOf),
  fingerprint: column.bigint(fingerprintOf),
  created_at: column.time(({ accepted_at }) => accepted_at),
};

interface Request {
  events: Event[];
  claims: Map<string, Claim>;
}

const FIND = prepared('SELECT id, nonce::float8, fingerprint::float8 FROM find_event_keys($1)');

/** In order, so that two routers cannot wait for each other. */
const CLAIM_ALL = prepared(`INSERT INTO event_keys (${Object.keys(COLUMNS).join()}) ${selectOf(COLUMNS)} ORDER BY 1`);

const CLAIM_FREE = prepared(
  `WITH added AS (${CLAIM_ALL} ON CONFLICT DO NOTHING RETURNING 1) SELECT count(*)::int FROM added`,
);

/** The claims on idempotency keys. A key's event id is a hash of the tenant and the key, so it stands for both. */
@Injectable()
export class EventKeyStore extends Store {
  /** A statement costs as much as 50 claims, so those of all partitions go together. */
  private readonly requests = new Batcher<Request>({ write: (requests) => this.claimAll(requests) });
  private lastRepeatAt = -Infinity;

  constructor(
    database: Database,
    private readonly upgrade: UpgradeStore,
  ) {
    super(database);
  }

  /** Claims the keys that are free. Gives the claim on each key, or none if all were free and the ids are distinct. */
  async claim(events: Event[]): Promise<Map<string, Claim>> {
    const request: Request = { events, claims: new Map() };
    await this.requests.add(request);
    return request.claims;
  }

  /** The claims on those of these events' keys that are claimed. */
  async find(events: Event[]): Promise<Map<string, Claim>> {
    const rows = await this.database.query<Claim & { id: string }>(FIND, [idsOf(events)]);
    return new Map(rows.map((claim) => [idFrom('evt', claim.id), claim]));
  }

  private async claimAll(requests: Request[]): Promise<void> {
    const events = requests.flatMap((request) => request.events);
    if (await this.upgrade.isLeft('keys')) await this.database.query(OLD_KEYS.move, keyArrays(events));
    const values = arraysOf(events, COLUMNS);
    if (performance.now() - this.lastRepeatAt > MINUTE && (await this.claimIfAllFree(values))) return;
    const [added] = await this.database.query<{ count: number }>(CLAIM_FREE, values);
    if (added?.count === events.length) return;
    this.lastRepeatAt = performance.now();
    const claims = await this.find(events);
    for (const request of requests) request.claims = claims;
  }

  /** This searches the index once for each key, where ON CONFLICT does it twice. So it pays while repeats are rare. */
  private async claimIfAllFree(values: Buffer[]): Promise<boolean> {
    try {
      await this.database.query(CLAIM_ALL, values);
      return true;
    } catch (error) {
      if (sqlStateOf(error) === UNIQUE_VIOLATION) return false;
      throw error;
    }
  }
}
