/**
 * Sends many rows with bodies as two parameters: their fields as JSON, and their bodies end to end. That spares the
 * hex encoding of an array of bytea. In SQL, a row's body is `substring($2::bytea FROM start FOR size)`.
 */
export function withBodies<T>(
  items: T[],
  bodyOf: (item: T) => Buffer,
  fieldsOf: (item: T) => object,
): [string, Buffer] {
  const bodies: Buffer[] = [];
  let start = 1;
  const rows = items.map((item) => {
    const body = bodyOf(item);
    const row = Object.assign(fieldsOf(item), { start, size: body.length });
    bodies.push(body);
    start += body.length;
    return row;
  });
  return [JSON.stringify(rows), Buffer.concat(bodies)];
}

/** Numbers the values of a query that is put together from parts. */
export class Parameters {
  readonly values: unknown[] = [];

  add(value: unknown): string {
    return `$${this.values.push(value)}`;
  }
}
