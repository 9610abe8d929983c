/** Postgres counts microseconds from this time. */
const EPOCH = Date.UTC(2000, 0, 1);
const ID_LENGTH = 'evt_'.length + 32;

/** Fills one buffer, which grows as needed. */
class ArrayWriter {
  private bytes = Buffer.allocUnsafe(64 * 1024);
  private view = new DataView(this.bytes.buffer, this.bytes.byteOffset);
  private end = 0;

  /** Gives a copy of what was written, and starts again. */
  take(): Buffer {
    const written = Buffer.from(this.bytes.subarray(0, this.end));
    this.end = 0;
    return written;
  }

  int32(value: number): void {
    const at = this.reserve(4);
    this.view.setInt32(at, value);
  }

  /** An element is its size, and then its bytes. */
  boolean(value: boolean): void {
    const at = this.element(1);
    this.view.setUint8(at, Number(value));
  }

  integer(value: number): void {
    const at = this.element(4);
    this.view.setInt32(at, value);
  }

  bigint(value: number): void {
    const at = this.element(8);
    this.view.setInt32(at, Math.floor(value / 2 ** 32));
    this.view.setUint32(at + 4, value >>> 0);
  }

  binary(value: Buffer | string): void {
    if (typeof value === 'string') return this.text(value);
    const at = this.element(value.length);
    value.copy(this.bytes, at);
  }

  /** For short ASCII, a loop is several times as fast as a call into Node. */
  text(value: string): void {
    const at = this.element(value.length);
    const { bytes } = this;
    let bits = 0;
    for (let index = 0; index < value.length; index++) bits |= bytes[at + index] = value.charCodeAt(index);
    if (bits < 0x80) return;
    this.end = at - 4;
    this.binary(Buffer.from(value));
  }

  /** The 32 hex digits of an event's or a delivery's id. */
  id(value: string): void {
    const at = this.element(16);
    const { bytes } = this;
    let bits = value.length === ID_LENGTH ? 0 : -1;
    for (let index = 0; index < 16; index++) {
      bits |= bytes[at + index] = (digitAt(value, 4 + 2 * index) << 4) | digitAt(value, 5 + 2 * index);
    }
    if (bits < 0) throw new TypeError(`${value} is not the id of an event or a delivery`);
  }

  private element(size: number): number {
    this.int32(size);
    return this.reserve(size);
  }

  private reserve(size: number): number {
    if (this.end + size > this.bytes.length) {
      this.bytes = Buffer.concat([this.bytes], 2 * (this.end + size));
      this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset);
    }
    return (this.end += size) - size;
  }
}

/** It is -1 for anything but a hex digit in lower case. */
function digitAt(text: string, index: number): number {
  const code = text.charCodeAt(index);
  return code >= 48 && code <= 57 ? code - 48 : code >= 97 && code <= 102 ? code - 87 : -1;
}

interface Type<Value> {
  name: string;
  oid: number;
  write(writer: ArrayWriter, value: Value): void;
}

export interface Column<Row> {
  type: Type<unknown>;
  valueOf(row: Row): unknown;
}

const columnOf =
  <Value>(name: string, oid: number, write: Type<Value>['write']) =>
  <Row>(valueOf: (row: Row) => Value | undefined): Column<Row> => ({ type: { name, oid, write }, valueOf });

/** A column of each type, given how to get its value from a row. `undefined` is NULL. */
export const column = {
  id: columnOf<string>('uuid', 2950, (writer, id) => writer.id(id)),
  text: columnOf<string>('text', 25, (writer, text) => writer.text(text)),
  bytes: columnOf<Buffer | string>('bytea', 17, (writer, bytes) => writer.binary(bytes)),
  boolean: columnOf<boolean>('boolean', 16, (writer, value) => writer.boolean(value)),
  integer: columnOf<number>('int', 23, (writer, value) => writer.integer(value)),
  bigint: columnOf<number>('bigint', 20, (writer, value) => writer.bigint(value)),
  time: columnOf<number>('timestamptz', 1184, (writer, ms) => writer.bigint((ms - EPOCH) * 1000)),
  // The first byte is the version of the format.
  json: columnOf<object>('jsonb', 3802, (writer, value) => writer.text(`\x01${JSON.stringify(value)}`)),
};

const writer = new ArrayWriter();

/** One column as an array in Postgres's binary format, which pg sends as it is. Postgres reads that without parsing. */
export function arrayOf<Row>(rows: Row[], given: Column<Row>): Buffer {
  try {
    // One dimension, the flag for NULLs, the type, the length, and the first index.
    for (const word of [1, 1, given.type.oid, rows.length, 1]) writer.int32(word);
    for (const row of rows) {
      const value = given.valueOf(row);
      if (value === undefined) writer.int32(-1);
      else given.type.write(writer, value);
    }
    return writer.take();
  } catch (error) {
    writer.take();
    throw error;
  }
}

/** A SELECT that gives these rows, with its parameters. Columns that are NULL in every row are left out. */
export function selectOf<Row>(
  rows: Row[],
  columns: Record<string, Column<Row>>,
): { names: string; select: string; values: Buffer[] } {
  const used = Object.entries(columns).filter(([, each]) => rows.some((row) => each.valueOf(row) !== undefined));
  return {
    names: used.map(([name]) => name).join(),
    select: `SELECT ${used.map(([name, { type }], index) => `unnest($${index + 1}::${type.name}[]) AS ${name}`).join()}`,
    values: used.map(([, each]) => arrayOf(rows, each)),
  };
}

export function insertOf<Row>(table: string, rows: Row[], columns: Record<string, Column<Row>>): [string, Buffer[]] {
  const { names, select, values } = selectOf(rows, columns);
  return [`INSERT INTO ${table} (${names}) ${select}`, values];
}

const ID = column.id(({ id }: { id: string }) => id);

/** The rows' ids, as the parameter `$1` of `IS_GIVEN`. */
export const idsOf = (rows: { id: string }[]): Buffer => arrayOf(rows, ID);

/** The subquery hides the ids from the planner, which would look at each, and might then read the whole table. */
export const IS_GIVEN = 'id = ANY((SELECT $1::uuid[])::uuid[])';

/** An id as the API shows it, from the uuid that pg gives. */
export const idFrom = (prefix: 'evt' | 'dlv', uuid: string): string => `${prefix}_${uuid.replaceAll('-', '')}`;
