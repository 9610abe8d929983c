import { randomBytes } from 'node:crypto';
import { marker } from './receiver';

export const EVENT_TYPE = 'bench.event';

/** An order's lines, as the `data` of an event of about this size. */
export function eventData(bytes: number): (seq: number) => string {
  const lines = Array.from({ length: Math.round(bytes / 80) }, (_, n) => {
    return { sku: randomBytes(4).toString('hex'), name: `Line ${n % 100} of this order`, quantity: n % 9, price: 9.5 };
  });
  const text = JSON.stringify(lines);
  return (seq) => `{"seq":"${marker(seq)}","lines":${text}}`;
}

/** A message of about this size, most of it one attachment. */
export function mailMessage(bytes: number): (seq: number) => Buffer {
  const file = randomBytes(Math.round((bytes - 1500) * 0.73)).toString('base64');
  const rest = Buffer.from(
    [
      'From: Ada <ada@sender.test>',
      'To: support@example.test',
      'Date: Mon, 04 Jan 2027 09:14:58 +0000',
      'Content-Type: multipart/mixed; boundary=part',
      '\r\n--part\r\nContent-Type: text/plain\r\n',
      'The invoice is attached. Is the total right?\r\n'.repeat(20),
      '--part\r\nContent-Type: application/pdf; name=invoice.pdf\r\nContent-Transfer-Encoding: base64\r\n',
      file.replace(/.{76}/g, '$&\r\n'),
      '--part--\r\n',
    ].join('\r\n'),
  );
  return (seq) => Buffer.concat([Buffer.from(`Subject: ${marker(seq)}\r\nMessage-ID: <${seq}@sender.test>\r\n`), rest]);
}
