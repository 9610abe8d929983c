import { PROFILE_NAMES, PROFILES } from '@postern/domain';
import fc from 'fast-check';
import { Webhook } from 'standardwebhooks';
import vectors from '../../../../examples/verifiers/vectors.json';
import { Inbox } from '../inbox/inbox';
import { parseJson } from '../json/exact-json';
import { verify } from './verify';

function codeOf(attempt: () => unknown) {
  try {
    attempt();
    return 'accepted';
  } catch (error) {
    return error.name === 'VerificationError' ? error.code : error;
  }
}

const CODES = { rotated: /mismatch/, tampered: /mismatch/, stale: /stale/, malformed: /_header|bad_secret/ };
const { secret, headers, body, now: seconds } = vectors[0];
const now = new Date(seconds * 1000);

test.each(vectors)('$profile: $name', ({ body, headers, secret, profile, now, valid, kind }) => {
  const code = codeOf(() => verify(body, headers, { secret, profile, now: new Date(now * 1000) }));
  expect(code).toMatch(valid ? /accepted/ : CODES[kind]);
});

test('takes the body and the headers in each form that a framework gives them', () => {
  const bytes = new TextEncoder().encode(body);
  const inLargerBuffer = Buffer.from(`..${body}..`).subarray(2, -2);
  const lists = { 'x-mlnd-signature': [headers['X-MLND-Signature']] };
  for (const raw of [body, bytes, bytes.buffer, inLargerBuffer]) {
    for (const fields of [headers, new Headers(headers), lists]) {
      expect(verify(raw, fields, { secret, now })).toEqual({
        ...JSON.parse(body),
        data: { ...JSON.parse(body).data, id: 9007199254740993n },
      });
    }
  }
});

test('the inbox refuses a copy of a verified event before it uses its pool', async () => {
  const event = verify(body, headers, { secret, now });
  const { record } = new Inbox(undefined);
  for (const copy of [{ ...event }, structuredClone(event), JSON.parse(body)])
    await expect(record(copy, body)).rejects.toThrow('A copy does not tell its webhook');
});

test('any of several secrets will do, and unset ones and a pasted line break do no harm', () => {
  const other = `whsec_${Buffer.alloc(32).toString('base64')}`;
  expect(codeOf(() => verify(body, headers, { secret: [other, undefined, '', `${secret}\n`], now }))).toBe('accepted');
  expect(codeOf(() => verify(body, headers, { secret: [undefined], now }))).toBe('bad_secret');
});

test('names the cause of each mistake', () => {
  const short = { 'X-MLND-Signature': `t=${seconds},v1=abc` };
  expect(() => verify(JSON.parse(body), headers, { secret, now })).toThrow(/already parsed.*before express\.json/);
  expect(() => verify(body, short, { secret, now })).toThrow('3 characters, where 64 lower-case hex digits');
  expect(() => verify(body, headers, { secret, now, profile: 'standard' })).toThrow('signed for the mailland profile');
  expect(() => verify(body, headers, { secret: secret.slice(6), now })).toThrow("this webhook's, whole");
  expect(() => verify(body, headers, { secret: 'undefined', now })).toThrow('whole secret: 16 to 200');
  expect(() => verify(body, headers, { secret: 'not-base64-at-all!', profile: 'standard' })).toThrow('secret: base64');
  expect(() => verify(body, headers, { secret, now, toleranceSeconds: NaN })).toThrow('NaN are allowed');
});

test("accepts what Standard Webhooks' own library signs", () => {
  const signature = new Webhook(secret).sign('evt_1', now, body);
  const signed = { 'webhook-id': 'evt_1', 'webhook-timestamp': String(seconds), 'webhook-signature': signature };
  expect(codeOf(() => verify(body, signed, { secret, now, profile: 'standard' }))).toBe('accepted');
});

test.each([
  ['mailland', 'our-own_secret!#2019'],
  ['sendhq', 'whsec_not-base64-at-all'],
  ['standard', secret.slice(6)],
])("%s takes a secret of the webhook's own", (profile, secret) => {
  const signed = PROFILES[profile].sign({ eventId: 'evt_1', seconds, body: Buffer.from(body), secrets: [secret] });
  expect(codeOf(() => verify(body, signed, { secret, profile, now }))).toBe('accepted');
  expect(codeOf(() => verify(body, signed, { secret: `A${secret.slice(2)}A`.replace('=', ''), profile, now }))).toBe(
    'mismatch',
  );
});

test("reads the headers under the webhook's prefix, however it is typed, and under no other", () => {
  const signing = { eventId: 'evt_1', seconds, body: Buffer.from(body), secrets: [secret], headerPrefix: 'svix' };
  const signed = PROFILES.standard.sign(signing);
  const codeWith = (headerPrefix) =>
    codeOf(() => verify(body, signed, { secret, profile: 'standard', headerPrefix, now }));
  expect(['svix', ' Svix-', undefined].map(codeWith)).toEqual(['accepted', 'accepted', 'missing_header']);
});

test('accepts any JSON that Postern signs, and none with a bit changed', () => {
  const property = fc.property(fc.constantFrom(...PROFILE_NAMES), fc.json(), fc.nat(), (profile, json, bit) => {
    const bytes = Buffer.from(json);
    const signed = PROFILES[profile].sign({ eventId: 'evt_1', seconds, body: bytes, secrets: [secret] });
    expect(verify(bytes, signed, { secret, profile, now })).toEqual(parseJson(json));
    bytes[(bit >> 3) % bytes.length] ^= 1 << (bit % 8);
    expect(codeOf(() => verify(bytes, signed, { secret, profile, now }))).toBe('mismatch');
  });
  fc.assert(property, { seed: 1 });
});
