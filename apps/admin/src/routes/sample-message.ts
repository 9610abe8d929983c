import { parseAddresses } from '@postern/domain';

interface Sample {
  to: string[];
  from?: string;
  subject?: string;
  headers?: Record<string, string>;
  raw?: string;
}

const BLANK_LINE = /\r?\n\r?\n/;

/** The envelope's addresses in what people type, such as `"Lovelace, Ada" <ada@example.com>; postmaster`. */
export function addressesIn(text: string): string[] {
  return parseAddresses(text.replace(/(?<=@[^\s<>"]+)\s+(?=[^\s<>"]+@)/g, ', ')).map(
    ({ address, name }) => address || name,
  );
}

/** The message that a mail program would write from these fields. `raw` may be all of it, or some of its header. */
export function sampleMessage({ to, from, subject, headers = {}, raw = '' }: Sample): Buffer {
  const given = Object.entries({ ...headers, Subject: subject }).filter(([, value]) => value !== undefined);
  const isWritten = (name: string) =>
    given.some(([other]) => other.toLowerCase() === name.toLowerCase()) || new RegExp(`^${name}:`, 'im').test(raw);
  const isWhole = BLANK_LINE.test(raw);
  const usual = { From: from, To: to.join(', '), Date: new Date().toUTCString(), 'Message-ID': '<dry-run@invalid>' };
  const added = Object.entries(isWhole ? {} : usual).filter(([name, value]) => value && !isWritten(name));
  const lines = [...given, ...added].map((field) => `${field.join(': ').replace(/[\r\n]+/g, ' ')}\r\n`);
  return Buffer.from(lines.join('') + (isWhole ? raw : `${raw.trim()}\r\n\r\n`));
}
