// Checks Postern's signatures. Keep the function for your webhook's profile. `body` is the raw bytes.
import { createHmac, timingSafeEqual } from 'node:crypto';

/** `signature` is X-MLND-Signature. */
export function verifyMailland(secret, body, signature, now = Date.now() / 1000) {
  const [first, ...rest] = (signature ?? '').split(',');
  const time = /^t=(.*)/.exec(first)?.[1];
  return isFresh(time, now) && anyEqual(rest, `v1=${sign(secret, `${time}.`, body).toString('hex')}`);
}

/** `signature` is X-SendHQ-Signature. */
export function verifySendhq(secret, body, signature) {
  return anyEqual([signature ?? ''], sign(secret, '', body).toString('hex'));
}

/** `id`, `time` and `signature` are webhook-id, webhook-timestamp and webhook-signature. */
export function verifyStandard(secret, body, id, time, signature, now = Date.now() / 1000) {
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  const expected = `v1,${sign(key, `${id}.${time}.`, body).toString('base64')}`;
  return isFresh(time, now) && anyEqual((signature ?? '').split(' '), expected);
}

function sign(key, prefix, body) {
  if (!key?.length) throw new Error('The webhook secret is not set');
  return createHmac('sha256', key).update(prefix).update(body).digest();
}

function isFresh(time, now) {
  return /^\d{1,12}$/.test(time) && Math.abs(now - Number(time)) <= 300;
}

function anyEqual(candidates, expected) {
  const wanted = Buffer.from(expected);
  return candidates
    .map((text) => Buffer.from(text))
    .some((it) => it.length === wanted.length && timingSafeEqual(it, wanted));
}
