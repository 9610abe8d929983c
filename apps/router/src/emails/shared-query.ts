import { Batcher } from '@postern/runtime';

/** This many emails in a batch show load. As many for each of its tenants show that they are busy. */
const MANY = 3;

/**
 * One query for the emails that are handled at once. A lone email does not wait. Under load a short wait saves most
 * queries, and later steps get larger batches too. Where the load is a few busy tenants', another's email ends that wait.
 */
export class SharedQuery<T extends { email: { tenant_id: string } }> {
  private readonly batcher: Batcher<T>;
  /** Those of the last batch, if they were busy. */
  private busyTenants?: Set<string>;

  constructor(maxWaitMs: number, query: (requests: T[]) => Promise<void>) {
    this.batcher = new Batcher({
      lingerMs: (previousSize) => (previousSize >= MANY ? Math.min(4 * previousSize, maxWaitMs) : 0),
      write: (requests) => {
        const tenants = new Set(requests.map(({ email }) => email.tenant_id));
        this.busyTenants = requests.length >= MANY * tenants.size ? tenants : undefined;
        return query(requests);
      },
    });
  }

  add(request: T): Promise<void> {
    const done = this.batcher.add(request);
    if (this.busyTenants?.has(request.email.tenant_id) === false) this.batcher.flush();
    return done;
  }
}
