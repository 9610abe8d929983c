import { CopyData } from './statements';

/** Postgres counts microseconds from this time. */
const EPOCH = Date.UTC(2000, 0, 1);
const ID_LENGTH = 'evt_'.length + 32;

/** Fills one buffer, which grows as needed. */
class BinaryWriter {
  private bytes = Buffer.allocUnsafe(64 * 1024);
  private view = new DataView(this.bytes.buffer, this.bytes.byteOffset);
  private end = 0;

  /** Gives a copy of what was written, and starts again. */
  take(): Buffer {
    const written = Buffer.from(this.bytes.subarray(0, this.end));
    this.end = 0;
    return written;
  }

  int16(value: number): void {
    const at = this.reserve(2);
    this.view.setInt16(at, value);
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

  smallint(value: number): void {
    if (value !== (value << 16) >> 16) throw new TypeError(`${value} does not fit a smallint`);
    this.int32(2);
    this.int16(value);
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
    this.int32(value.length);
    this.raw(value);
  }

  raw(value: Buffer): void {
    const at = this.reserve(value.length);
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
  write(writer: BinaryWriter, value: Value): void;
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
  smallint: columnOf<number>('smallint', 21, (writer, value) => writer.smallint(value)),
  integer: columnOf<number>('int', 23, (writer, value) => writer.integer(value)),
  bigint: columnOf<number>('bigint', 20, (writer, value) => writer.bigint(value)),
  time: columnOf<number>('timestamptz', 1184, (writer, ms) => writer.bigint((ms - EPOCH) * 1000)),
  // The first byte is the version of the format.
  json: columnOf<object>('jsonb', 3802, (writer, value) => writer.text(`\x01${JSON.stringify(value)}`)),
};

const writer = new BinaryWriter();

function written(write: () => void): Buffer {
  try {
    write();
    return writer.take();
  } catch (error) {
    writer.take();
    throw error;
  }
}

function writeValue<Row>(row: Row, given: Column<Row>): void {
  const value = given.valueOf(row);
  if (value === undefined) writer.int32(-1);
  else given.type.write(writer, value);
}

/** One column as an array in Postgres's binary format, which pg sends as it is. Postgres reads that without parsing. */
function arrayOf<Row>(rows: Row[], given: Column<Row>): Buffer {
  return written(() => {
    // One dimension, the flag for NULLs, the type, the length, and the first index.
    for (const word of [1, 1, given.type.oid, rows.length, 1]) writer.int32(word);
    for (const row of rows) writeValue(row, given);
  });
}

/** A SELECT that gives the rows whose columns are in its parameters. `arraysOf` makes those. */
export const selectOf = <Row>(columns: Record<string, Column<Row>>): string =>
  `SELECT ${Object.entries(columns)
    .map(([name, { type }], index) => `unnest($${index + 1}::${type.name}[]) AS ${name}`)
    .join()}`;

export const arraysOf = <Row>(rows: Row[], columns: Record<string, Column<Row>>): Buffer[] =>
  Object.values(columns).map((each) => arrayOf(rows, each));

/** The signature of COPY's binary format, with no flags and no extension. */
const COPY_HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');

/** A statement that inserts these rows, and its parameters. Each column must have exactly the type that the table has. */
export function copyOf<Row>(table: string, rows: Row[], columns: Record<string, Column<Row>>): [string, [CopyData]] {
  const all = Object.values(columns);
  const bytes = written(() => {
    writer.raw(COPY_HEADER);
    for (const row of rows) {
      writer.int16(all.length);
      for (const each of all) writeValue(row, each);
    }
    writer.int16(-1);
  });
  return [`COPY ${table} (${Object.keys(columns).join()}) FROM STDIN (FORMAT binary)`, [new CopyData(bytes)]];
}

const ID = column.id(({ id }: { id: string }) => id);

/** The rows' ids, as the parameter `$1` of `IS_GIVEN`. */
export const idsOf = (rows: { id: string }[]): Buffer => arrayOf(rows, ID);

/** The subquery hides the ids from the planner, which would look at each, and might then read the whole table. */
export const IS_GIVEN = 'id = ANY((SELECT $1::uuid[])::uuid[])';

/** An id as the API shows it, from the uuid that pg gives. */
export const idFrom = (prefix: 'evt' | 'dlv', uuid: string): string => `${prefix}_${uuid.replaceAll('-', '')}`;
