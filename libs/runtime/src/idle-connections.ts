interface Connection {
  /** By `performance.now()`. It is Infinity while the connection is at work. */
  readonly idleSince: number;
}

/** The connections that have been idle for at least so long, the longest idle first. These give way on a full port. */
export function longestIdleFirst<T extends Connection>(connections: Iterable<T>, idleMs: number): T[] {
  const latest = performance.now() - idleMs;
  return [...connections].filter(({ idleSince }) => idleSince <= latest).sort((a, b) => a.idleSince - b.idleSince);
}
