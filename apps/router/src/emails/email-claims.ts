import { Injectable } from '@nestjs/common';
import { type EmailKey, type EmailRow, EmailStore } from '@postern/database';
import { type StoredEmail, Unavailable } from '@postern/domain';
import { Batcher } from '@postern/runtime';

/** A lone email does not wait. Under load a short wait saves most queries, and later steps get larger batches too. */
const lingerUpTo = (ms: number) => (previousSize: number) => (previousSize >= 3 ? Math.min(4 * previousSize, ms) : 0);

/** An erased email still holds its claim, and matches nothing. */
export type Claim = StoredEmail & Partial<Pick<EmailRow, 'erasure'>>;

interface Request<T> {
  email: T;
  found?: Claim;
}

/** The emails table as the router uses it. Emails that are handled at once share their queries. */
@Injectable()
export class EmailClaims {
  private readonly finds = new Batcher<Request<EmailKey>>({
    lingerMs: lingerUpTo(10),
    write: async (requests) => {
      const rows = await this.store.findClaims(requests.map(({ email }) => email));
      for (const request of requests) request.found = rows.find(({ id }) => id === request.email.id);
    },
  });

  private readonly inserts = new Batcher<Request<StoredEmail>>({
    lingerMs: lingerUpTo(40),
    write: async (requests) => {
      const rows = await this.store.insert(requests.map(({ email }) => email));
      for (const request of requests) {
        if (rows.some(({ id, nonce }) => id === request.email.id && nonce === request.email.nonce))
          request.found = request.email;
      }
    },
  });

  constructor(private readonly store: EmailStore) {}

  async find({ tenant_id, id }: EmailKey): Promise<Claim | undefined> {
    const request: Request<EmailKey> = { email: { tenant_id, id } };
    await this.finds.add(request);
    return request.found;
  }

  /** Gives the row that holds the claim: this one, or one that got there first. */
  async claim(email: StoredEmail): Promise<Claim> {
    const request: Request<StoredEmail> = { email };
    await this.inserts.add(request).catch((error: unknown) => {
      if (error instanceof Unavailable) throw error;
      // A row that Postgres refuses fails its whole batch, so each is then tried alone.
      return this.store.insert([email]);
    });
    return request.found ?? (await this.find(email)) ?? this.claim(email);
  }
}
