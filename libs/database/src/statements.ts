import { type Connection, Query, type QueryResult } from 'pg';

const names = new Map<string, string>();

/**
 * Marks a statement that runs very often, so that each connection parses and plans it once. Its plan may then be kept from
 * when a table was small, so use it only where the plan cannot depend on that.
 */
export function prepared(sql: string): string {
  if (!names.has(sql)) names.set(sql, `postern_${names.size}`);
  return sql;
}

export const preparedNameOf = (sql: string): string | undefined => names.get(sql);

/** The rows for a `COPY ... FROM STDIN`. They are passed as that statement's only parameter. */
export class CopyData {
  constructor(readonly bytes: Buffer) {}
}

interface CopyingConnection extends Connection {
  sendCopyFromChunk(chunk: Buffer): void;
  endCopyFrom(): void;
}

export class CopyQuery extends Query {
  constructor(
    sql: string,
    private readonly data: CopyData,
    callback: (error: Error | undefined, result: QueryResult) => void,
  ) {
    super(sql, callback);
  }

  /** pg calls this when the server asks for the rows. */
  handleCopyInResponse(connection: CopyingConnection): void {
    connection.stream.cork();
    connection.sendCopyFromChunk(this.data.bytes);
    connection.endCopyFrom();
    connection.stream.uncork();
  }
}
