import { randomUUID } from 'node:crypto';

interface Parts {
  subject?: string;
  headers?: string[];
  text?: string;
  file?: { name: string; content: Buffer; type?: string };
}

/** A small message with a Message-ID of its own, and one attachment if it is given a file. */
export function message({
  subject = 'Invoice question',
  headers = [],
  text = 'Is this invoice right?',
  file,
}: Parts = {}) {
  const head = [
    'From: Ada <ada@sender.test>',
    'To: support@example.test',
    `Subject: ${subject}`,
    `Message-ID: <${randomUUID()}@sender.test>`,
    'Date: Mon, 04 Jan 2027 10:14:58 +0100',
    ...headers,
  ];
  const body = ['Content-Type: text/plain; charset=utf-8', '', text];
  if (!file) return [...head, ...body, ''].join('\r\n');
  const attachment = [
    `Content-Type: ${file.type ?? 'application/pdf'}`,
    `Content-Disposition: attachment; filename*=utf-8''${encodeURIComponent(file.name).replace(/['()*]/g, escape)}`,
    'Content-Transfer-Encoding: base64',
    '',
    file.content.toString('base64').replace(/.{76}/g, '$&\r\n'),
  ];
  return [
    ...head,
    'Content-Type: multipart/mixed; boundary=part',
    '',
    '--part',
    ...body,
    '--part',
    ...attachment,
    '--part--',
    '',
  ].join('\r\n');
}
