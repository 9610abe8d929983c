/**
 * The baseline for mail, as people write it today: one process, no queue, and no promise past a crash.
 * Arguments: its port, and the webhook's URL. It uses the same S3 and DNS as Postern.
 */
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { authenticate } from 'mailauth';
import { simpleParser } from 'mailparser';
import { randomUUID } from 'node:crypto';
import { Resolver } from 'node:dns/promises';
import { buffer } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';

const [port, url = ''] = process.argv.slice(2);
const { env } = process;
const dns = new Resolver();
dns.setServers([env.POSTERN_DNS_SERVERS ?? '']);
const s3 = new S3Client({
  endpoint: env.POSTERN_S3_ENDPOINT,
  region: 'us-east-1',
  forcePathStyle: true,
  requestChecksumCalculation: 'WHEN_REQUIRED',
  credentials: {
    accessKeyId: env.POSTERN_S3_ACCESS_KEY_ID ?? '',
    secretAccessKey: env.POSTERN_S3_SECRET_ACCESS_KEY ?? '',
  },
});

async function handle(raw: Buffer, ip: string): Promise<void> {
  const resolver = (name: string, type: string) => dns.resolve(name, type) as Promise<string[]>;
  const [mail, checks] = await Promise.all([
    simpleParser(raw),
    authenticate(raw, { ip, helo: 'mx.sender.test', sender: 'ada@sender.test', resolver }),
  ]);
  const id = randomUUID();
  const files = [raw, ...mail.attachments.map(({ content }) => content)];
  await Promise.all(
    files.map((Body, index) =>
      s3.send(new PutObjectCommand({ Bucket: env.POSTERN_S3_BUCKET, Key: `plain/${id}.${index}`, Body })),
    ),
  );
  const response = await fetch(url, {
    method: 'POST',
    body: JSON.stringify({ id, subject: mail.subject, checks: checks.headers }),
  });
  await response.arrayBuffer();
}

new SMTPServer({
  disabledCommands: ['AUTH', 'STARTTLS'],
  disableReverseLookup: true,
  onData(stream, session, done) {
    buffer(stream)
      .then((raw) => handle(raw, session.remoteAddress))
      .then(() => done(), done);
  },
})
  .on('error', () => undefined)
  .listen(Number(port), '127.0.0.1', () => console.log('ready'));
