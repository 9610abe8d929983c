import { SECOND } from '@postern/domain';
import { longestIdleFirst, warnThrottled } from '@postern/runtime';
import { readFileSync } from 'node:fs';

const MAX_CONNECTIONS = 10_000;
/** A connection that was opened or used more recently is probably about to bring a request. */
const GIVE_WAY_MS = 2 * SECOND;
/** Choosing looks at every connection, so each choice frees up to this part of the limit. */
const FREED_AT_ONCE = 0.01;

export interface OpenConnection {
  /** By `performance.now()`. It is Infinity while a call is under way. */
  readonly idleSince: number;
  /** Whose call is under way. All connections without one count as one more tenant. */
  readonly tenantId?: string;
  close(): void;
}

/** Bounds the connections of a process. A new one is never refused, or whoever filled the port would lock others out. */
export class OpenConnections {
  /** The oldest comes first. */
  private readonly open = new Set<OpenConnection>();

  constructor(private readonly limit = defaultLimit()) {}

  add(connection: OpenConnection): void {
    if (this.open.size >= this.limit) this.makeRoom();
    this.open.add(connection);
  }

  delete(connection: OpenConnection): void {
    this.open.delete(connection);
  }

  private makeRoom(): void {
    warnThrottled(`This process has ${this.limit} HTTP and gRPC connections, which is its limit. It closes some.`);
    const count = Math.ceil(this.limit * FREED_AT_ONCE);
    const idle = longestIdleFirst(this.open, GIVE_WAY_MS);
    for (const connection of (idle.length > 0 ? idle : this.ofHeaviestTenant()).slice(0, count)) {
      this.open.delete(connection);
      connection.close();
    }
  }

  private ofHeaviestTenant(): OpenConnection[] {
    const byTenant = new Map<string | undefined, OpenConnection[]>();
    let heaviest: OpenConnection[] = [];
    for (const connection of this.open) {
      const held = byTenant.get(connection.tenantId) ?? [];
      byTenant.set(connection.tenantId, held);
      if (held.push(connection) > heaviest.length) heaviest = held;
    }
    return heaviest;
  }
}

/** Half of the file descriptors stay free for Kafka, Postgres, S3, SMTP and deliveries. Only Linux shows their limit. */
function defaultLimit(): number {
  try {
    const [, files = Infinity] = /^Max open files\s+(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8')) ?? [];
    return Math.min(MAX_CONNECTIONS, Math.floor(Number(files) / 2));
  } catch {
    return MAX_CONNECTIONS;
  }
}

/** HTTP and gRPC share it. */
export const openConnections = new OpenConnections();
