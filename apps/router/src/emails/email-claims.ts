import { Injectable } from '@nestjs/common';
import { type EmailKey, type EmailRow, EmailStore } from '@postern/database';
import { type StoredEmail, Unavailable } from '@postern/domain';
import { SharedQuery } from './shared-query';

/** An erased email still holds its claim, and matches nothing. */
export type Claim = StoredEmail & Partial<Pick<EmailRow, 'erasure'>>;

interface Request<T> {
  email: T;
  found?: Claim;
}

/** The emails table as the router uses it. Emails that are handled at once share their queries. */
@Injectable()
export class EmailClaims {
  private readonly finds = new SharedQuery<Request<EmailKey>>(10, async (requests) => {
    const rows = await this.store.findClaims(requests.map(({ email }) => email));
    for (const request of requests) request.found = rows.find(({ id }) => id === request.email.id);
  });

  private readonly inserts = new SharedQuery<Request<StoredEmail>>(40, async (requests) => {
    const rows = await this.store.insert(requests.map(({ email }) => email));
    for (const request of requests) {
      if (rows.some(({ id, nonce }) => id === request.email.id && nonce === request.email.nonce))
        request.found = request.email;
    }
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
