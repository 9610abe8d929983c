import { HOUR, Unavailable } from '@postern/domain';
import { createVerify } from 'node:crypto';
import { checkAge, unauthorized } from './checks';
import type { ProviderRequest, Services } from './provider';
import { itemOf, lookUp, objectOf, textOf } from './values';

/** The region's form matters: with `s3-us-west-2` in its place, SNS's host would be that of someone's bucket. */
export const TOPIC_ARN = /^arn:aws(?:-[a-z]+)*:sns:([a-z]{2,4}(?:-[a-z]+)+-\d):\d{12}:[\w-]{1,256}$/;

/** SNS retries an HTTPS endpoint for an hour at most. */
const MAX_AGE_MS = 24 * HOUR;
const MAX_ANSWER_BYTES = 16 * 1024;
const DIGESTS = { 1: 'sha1', 2: 'sha256' };

const CONFIRMATION_FIELDS = ['Message', 'MessageId', 'SubscribeURL', 'Timestamp', 'Token', 'TopicArn', 'Type'];
const SIGNED_FIELDS = {
  Notification: ['Message', 'MessageId', 'Subject', 'Timestamp', 'TopicArn', 'Type'],
  SubscriptionConfirmation: CONFIRMATION_FIELDS,
  UnsubscribeConfirmation: CONFIRMATION_FIELDS,
};

type SnsMessage = Record<string, unknown>;

export const regionOf = (topicArn: string): string => TOPIC_ARN.exec(topicArn)?.[1] ?? '';

/** Gives the message if SNS signed it for this topic. SNS signs for anyone's topic, so the signature alone shows little. */
export async function checkSnsMessage(
  request: ProviderRequest,
  topicArn: string,
  services: Services,
): Promise<SnsMessage> {
  const message = objectOf(itemOf((await request.body()).toString()).value);
  const names = lookUp(SIGNED_FIELDS, message.Type);
  const digest = lookUp(DIGESTS, message.SignatureVersion);
  if (!names || !digest) throw unauthorized('The body is not a signed SNS message. Turn off raw message delivery.');
  if (message.TopicArn !== topicArn) throw unauthorized("TopicArn: is not the source's topic_arn.");
  checkAge(Date.parse(textOf(message.Timestamp) ?? ''), MAX_AGE_MS);

  const url = snsUrl(message, 'SigningCertURL', topicArn);
  const isFile = /^\/[\w-]{1,200}\.pem$/.test(url.pathname + url.search + url.hash);
  const key = isFile ? await services.certificate(url.href) : undefined;
  if (key?.asymmetricKeyType !== 'rsa') throw unauthorized("SigningCertURL: is not one of SNS's certificates.");
  const verifier = createVerify(digest);
  for (const name of names) if (typeof message[name] === 'string') verifier.update(`${name}\n${message[name]}\n`);
  if (!verifier.verify(key, textOf(message.Signature) ?? '', 'base64'))
    throw unauthorized('The signature does not match.');
  return message;
}

export async function confirmSubscription(message: SnsMessage, topicArn: string, services: Services): Promise<void> {
  const { status } = await services.download(snsUrl(message, 'SubscribeURL', topicArn).href, MAX_ANSWER_BYTES);
  if (status !== 200) throw new Unavailable(`SNS, which answered the confirmation with ${status},`);
}

function snsUrl(message: SnsMessage, field: string, topicArn: string): URL {
  const text = textOf(message[field]) ?? '';
  const host = `sns.${regionOf(topicArn)}.amazonaws.com`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'https:' && [host, `${host}.cn`].includes(url.host) && !url.username && !url.password)
    return url;
  throw unauthorized(`${field}: must be an HTTPS address at ${host}.`);
}
