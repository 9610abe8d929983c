import { Headers } from '@zone-eu/mailsplit';
import type { Field } from '../types';
import { storable } from '../strings';

type HeaderLine = ReturnType<Headers['getList']>[number];

const FIELD_NAME = /^[!-9;-~]+$/;
/** The MIME splitter's own limit. Without it, a header of 1 MiB could have 300,000 fields. */
const MAX_HEADER_LINES = 16 * 1024;

/** The fields of a header, unfolded, with their encoded words still encoded. Lines that are no field are skipped. */
export function fieldsOf(headers: Headers | false, nameOf = (line: HeaderLine) => line.key): Field[] {
  if (!headers) return [];
  const lines = headers.getList();
  // The parser takes a first line of `From : ...`, which is obsolete but valid, for an mbox separator.
  const first = headers.mbox && /^From\s+:/i.test(headers.mbox) ? [{ key: 'from', line: headers.mbox }] : [];
  return [...first, ...lines]
    .filter(({ key }) => FIELD_NAME.test(key))
    .map((line) => [nameOf(line), storable(new Headers([line]).getFirst(line.key))]);
}

/** The first of the lines at a header's end that are no fields. */
export function strayLine(headers: Headers | false): string | undefined {
  const lines = headers ? headers.getList() : [];
  return lines[lines.findLastIndex(({ key }) => FIELD_NAME.test(key)) + 1]?.line.split('\r')[0];
}

function headersOf(header: Buffer): Headers {
  let end = 0;
  for (let lines = 0; lines < MAX_HEADER_LINES && end < header.length; lines++)
    end = header.indexOf('\n', end) + 1 || header.length;
  return new Headers(header.subarray(0, end));
}

export function parseFields(header: Buffer | string): Field[] {
  return fieldsOf(headersOf(Buffer.from(header)));
}

/** The same, with each name in the case that it was written in. */
export function parseWrittenFields(header: Buffer): Field[] {
  return fieldsOf(headersOf(header), ({ key, line }) => line.trimStart().slice(0, key.length));
}

export function valuesOf(fields: Field[], name: string): string[] {
  return fields.filter((field) => field[0] === name).map((field) => field[1]);
}

export function valueOf(fields: Field[], name: string): string | undefined {
  return fields.find((field) => field[0] === name)?.[1];
}
