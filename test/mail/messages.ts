import { randomUUID } from 'node:crypto';

/** A value of `undefined` leaves the field out. */
export type Fields = Record<string, string | undefined>;
type Bytes = string | Buffer;

/** A MIME entity: a whole message's content, or one part of it. */
export interface Entity {
  fields: Fields;
  body: Bytes;
}

export function text(body: Bytes, type = 'text/plain; charset=utf-8'): Entity {
  return { fields: { 'Content-Type': type }, body };
}

export function html(body: string): Entity {
  return text(body, 'text/html; charset=utf-8');
}

/** An attachment in base64. */
export function file(name: string, content: Bytes, fields: Fields = {}): Entity {
  return {
    fields: {
      'Content-Type': 'application/octet-stream',
      'Content-Disposition': `attachment; filename="${name}"`,
      'Content-Transfer-Encoding': 'base64',
      ...fields,
    },
    body: Buffer.from(content).toString('base64').replace(/.{76}/g, '$&\r\n'),
  };
}

export function multipart(subtype: string, parts: Entity[], boundary: string = randomUUID()): Entity {
  const body = join([...parts.flatMap((part) => [`--${boundary}\r\n`, bytesOf(part), '\r\n']), `--${boundary}--\r\n`]);
  return { fields: { 'Content-Type': `multipart/${subtype}; boundary="${boundary}"` }, body };
}

/** A well-formed message with a new Message-ID, but for what `fields` changes. */
export function message(content: Entity | string = 'Hello\r\n', fields: Fields = {}): Buffer {
  const entity = typeof content === 'string' ? text(content) : content;
  const usual = {
    From: 'Ada <ada@sender.test>',
    To: 'support@example.test',
    Subject: 'Invoice question',
    Date: 'Mon, 04 Jan 2027 09:14:58 +0000',
    'Message-ID': `<${randomUUID()}@sender.test>`,
    'MIME-Version': '1.0',
  };
  return bytesOf({ fields: { ...usual, ...entity.fields, ...fields }, body: entity.body });
}

/** An RFC 3464 report on the message `<original@example.test>`, with these fields for each recipient. */
export function deliveryReport(recipients: Fields[], fields: Fields = {}): Buffer {
  const groups = [{ 'Reporting-MTA': 'dns; mx.remote.test' }, ...recipients].map(header).join('\r\n');
  const parts = [text('This is a report on your message.'), text(groups, 'message/delivery-status'), returned()];
  const from = { From: 'MAILER-DAEMON@remote.test', Subject: 'Delivery report', 'Auto-Submitted': 'auto-replied' };
  return message(multipart('report; report-type=delivery-status', parts), { ...from, ...fields });
}

/** An RFC 5965 report on the message `<original@example.test>`, which went to bob@remote.test. */
export function feedbackReport(feedback: Fields = {}, original: Fields = {}): Buffer {
  const report = header({ 'Feedback-Type': 'abuse', 'User-Agent': 'loop/1', Version: '1', ...feedback });
  const parts = [text('A user reported this.'), text(report, 'message/feedback-report'), returned(original)];
  return message(multipart('report; report-type=feedback-report', parts), { From: 'feedback@remote.test' });
}

export function returned(fields: Fields = {}): Entity {
  const own = { From: 'support@example.test', To: 'bob@remote.test', 'Message-ID': '<original@example.test>' };
  return text(message('Your invoice.\r\n', { ...own, ...fields }), 'message/rfc822');
}

function header(fields: Fields): string {
  return Object.entries(fields)
    .map(([name, value]) => (value === undefined ? '' : `${name}: ${value}\r\n`))
    .join('');
}

function bytesOf({ fields, body }: Entity): Buffer {
  return join([header(fields), '\r\n', body]);
}

function join(pieces: Bytes[]): Buffer {
  return Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece)));
}
