import { createHmac, generateKeyPairSync, randomBytes, randomUUID, sign } from 'node:crypto';
import { Webhook } from 'standardwebhooks';

/** Makes requests by the steps that each provider documents. It shares no code with Postern's checks. */

export interface Posted {
  headers: Record<string, string>;
  body: Buffer;
}

const JSON_TYPE = { 'content-type': 'application/json' };
const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
const seconds = (at: number) => String(Math.floor(at / 1000));

export const basic = (password: string) => ({ authorization: `Basic ${btoa(`postern:${password}`)}` });

export function multipart(fields: Record<string, string | Buffer>, headers = {}): Posted {
  const boundary = randomUUID();
  const parts = Object.entries(fields).flatMap(([name, value]) => [
    `--${boundary}\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n`,
    value,
    '\r\n',
  ]);
  const body = Buffer.concat([...parts, `--${boundary}--\r\n`].map((part) => Buffer.from(part)));
  return { headers: { ...headers, 'content-type': `multipart/form-data; boundary=${boundary}` }, body };
}

export function urlEncoded(fields: Record<string, string | Buffer>): Posted {
  const encode = (value: string | Buffer) =>
    Buffer.from(value)
      .toString('latin1')
      .replace(/\W/g, (it) => (it === ' ' ? '+' : `%${Buffer.from(it, 'latin1').toString('hex')}`));
  const body = Buffer.from(
    Object.entries(fields)
      .map((pair) => pair.map(encode).join('='))
      .join('&'),
  );
  return { headers: { 'content-type': 'application/x-www-form-urlencoded' }, body };
}

export function sendgridAccount() {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return {
    settings: { secret: publicKey.export({ type: 'spki', format: 'der' }).toString('base64') },
    post(events: unknown, at = Date.now()): Posted {
      const body = `${textOf(events)}\r\n`;
      const headers = {
        ...JSON_TYPE,
        'x-twilio-email-event-webhook-timestamp': seconds(at),
        'x-twilio-email-event-webhook-signature': sign('sha256', Buffer.from(seconds(at) + body), privateKey).toString(
          'base64',
        ),
      };
      return { headers, body: Buffer.from(body) };
    },
  };
}

export function mailgunAccount() {
  const secret = randomBytes(16).toString('hex');
  const signature = (at = Date.now()) => {
    const token = randomBytes(25).toString('hex');
    return {
      timestamp: seconds(at),
      token,
      signature: createHmac('sha256', secret)
        .update(seconds(at) + token)
        .digest('hex'),
    };
  };
  const post = (event: unknown, at = Date.now(), signed: object = signature(at)): Posted => ({
    headers: JSON_TYPE,
    body: Buffer.from(JSON.stringify({ signature: signed, 'event-data': event })),
  });
  return { settings: { secret }, signature, post };
}

export function postmarkAccount(password = randomBytes(16).toString('hex')) {
  const post = (event: unknown): Posted => ({
    headers: { ...JSON_TYPE, ...basic(password) },
    body: Buffer.from(textOf(event)),
  });
  return { settings: { password }, post };
}

export function resendAccount() {
  const secret = `whsec_${randomBytes(24).toString('base64')}`;
  const post = (event: unknown, at = Date.now(), id = `msg_${randomUUID()}`): Posted => {
    const signature = new Webhook(secret).sign(id, new Date(at), textOf(event));
    const headers = { ...JSON_TYPE, 'svix-id': id, 'svix-timestamp': seconds(at), 'svix-signature': signature };
    return { headers, body: Buffer.from(textOf(event)) };
  };
  return { settings: { secret }, post };
}

/** No such region exists, so this name is nobody's. */
export const SNS_HOST = 'sns.xx-test-1.amazonaws.com';

export function snsTopic(privateKey: string) {
  const topic_arn = 'arn:aws:sns:xx-test-1:123456789012:mail';
  const post = (notice: unknown, at = Date.now(), fields: Record<string, string> = {}): Posted => {
    const {
      SignatureVersion = '2',
      SigningCertURL = `https://${SNS_HOST}/SimpleNotificationService-1.pem`,
      ...more
    } = fields;
    const signed = {
      Type: 'Notification',
      MessageId: randomUUID(),
      TopicArn: topic_arn,
      Message: textOf(notice),
      Timestamp: new Date(at).toISOString(),
      ...more,
    };
    const lines = Object.entries(signed).sort(([a], [b]) => (a < b ? -1 : 1));
    const text = Buffer.from(`${lines.flat().join('\n')}\n`);
    const Signature = sign(SignatureVersion === '1' ? 'sha1' : 'sha256', text, privateKey).toString('base64');
    const body = Buffer.from(JSON.stringify({ ...signed, SignatureVersion, SigningCertURL, Signature }));
    return { headers: { 'content-type': 'text/plain; charset=UTF-8' }, body };
  };
  return { settings: { topic_arn }, post };
}
