import { SECOND } from '@postern/domain';
import { longestIdleFirst, warnThrottled } from '@postern/runtime';
import { readFileSync } from 'node:fs';

const MAX_CONNECTIONS = 10_000;
/** Room for over 12,000 ordinary gRPC calls, or for 1,000 of the longest HTTP headers. */
const MAX_BYTES = 128 * 1024 * 1024;
/** What a header's name or value takes beside its characters. */
const STRING_BYTES = 48;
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

interface Holder {
  /** The oldest comes first. */
  connections: OpenConnection[];
  weight: number;
}

/**
 * Bounds the connections of a process, and the memory that their headers and calls take. A new one is never refused, or
 * whoever filled the port would lock others out.
 */
export class OpenConnections {
  /** The bytes that each holds. The oldest comes first. */
  private readonly open = new Map<OpenConnection, number>();
  private bytes = 0;

  constructor(
    private readonly limit = defaultLimit(),
    private readonly maxBytes = MAX_BYTES,
  ) {}

  add(connection: OpenConnection): void {
    if (this.open.size >= this.limit) this.makeRoom();
    this.open.set(connection, 0);
  }

  /** Notes how much memory the connection holds now. This may close connections, also the one that is given. */
  weigh(connection: OpenConnection, bytes: number): void {
    const before = this.open.get(connection);
    if (before === undefined) return;
    this.open.set(connection, bytes);
    this.bytes += bytes - before;
    while (this.bytes > this.maxBytes) this.freeMemory();
  }

  delete(connection: OpenConnection): void {
    this.bytes -= this.bytesOf(connection);
    this.open.delete(connection);
  }

  private makeRoom(): void {
    warnThrottled(`This process has ${this.limit} HTTP and gRPC connections, which is its limit. It closes some.`);
    const count = Math.ceil(this.limit * FREED_AT_ONCE);
    const idle = longestIdleFirst(this.open.keys(), GIVE_WAY_MS);
    const chosen = idle.length > 0 ? idle : this.heaviestTenant(() => 1).connections;
    for (const connection of chosen.slice(0, count)) this.close(connection);
  }

  /** Light connections stay, because those without a key include health checks and other tenants' next requests. */
  private freeMemory(): void {
    warnThrottled('The headers and calls of HTTP and gRPC connections are at their limit of memory. Some are closed.');
    const { connections, weight } = this.heaviestTenant((connection) => this.bytesOf(connection));
    const halfOfAverage = weight / connections.length / 2;
    for (const connection of connections) {
      if (this.bytesOf(connection) >= halfOfAverage) this.close(connection);
      if (this.bytes <= this.maxBytes * (1 - FREED_AT_ONCE)) return;
    }
  }

  /** Leaves out the connections that weigh nothing. */
  private heaviestTenant(weightOf: (connection: OpenConnection) => number): Holder {
    const byTenant = new Map<string | undefined, Holder>();
    let heaviest: Holder = { connections: [], weight: 0 };
    for (const connection of this.open.keys()) {
      const weight = weightOf(connection);
      if (weight === 0) continue;
      const holder = byTenant.get(connection.tenantId) ?? { connections: [], weight: 0 };
      byTenant.set(connection.tenantId, holder);
      holder.connections.push(connection);
      holder.weight += weight;
      if (holder.weight > heaviest.weight) heaviest = holder;
    }
    return heaviest;
  }

  private bytesOf(connection: OpenConnection): number {
    return this.open.get(connection) ?? 0;
  }

  private close(connection: OpenConnection): void {
    this.delete(connection);
    connection.close();
  }
}

/** The memory that parsed headers take, given as names and values in one list. */
export const bytesOfHeaders = (rawHeaders: string[]): number =>
  rawHeaders.reduce((sum, text) => sum + text.length + STRING_BYTES, 0);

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
