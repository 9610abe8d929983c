import { PROFILE_NAMES, PROFILES, type ProfileName, type Signing } from '@postern/domain';
import { createHash } from 'node:crypto';

type Headers = Record<string, string>;

/** A request as a receiver sees it, and whether to accept it. */
interface Vector {
  name: string;
  kind: 'good' | 'rotated' | 'stale' | 'tampered' | 'malformed';
  profile: ProfileName;
  valid: boolean;
  secret: string;
  now: number;
  headers: Headers;
  body: string;
}

const secretOf = (seed: string) => `whsec_${createHash('sha256').update(seed).digest('base64')}`;
const [NEW, OLD, OTHER] = [secretOf('new'), secretOf('old'), secretOf('other')];
const NOW = 1_799_054_102;
const ID = 'evt_5f0c1d9e8b7a46c3a2d1e0f9b8c7d6e5';
// Parsing this and writing it again changes its bytes, as does any encoding but UTF-8.
const BODY = `{"event":"invoice.paid","event_id":"${ID}","data":{"z": 1.0,\r\n"id":9007199254740993,"note":"Grüße 🙂 \\u00e9"}}`;

const SIGNATURE = /[0-9a-f]{64}|[A-Za-z0-9+/]{43}=/g;

const edited = (headers: Headers, from: RegExp | string, to: (found: string) => string): Headers =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, value.replace(from, to)]));

function vectorsOf(profile: ProfileName): Vector[] {
  const sign = (change: Partial<Signing> = {}) =>
    PROFILES[profile].sign({ eventId: ID, seconds: NOW, body: Buffer.from(BODY), secrets: [NEW], ...change });
  const good = sign();
  const vectors: Vector[] = [];
  const add = (kind: Vector['kind'], name: string, valid: boolean, change: Partial<Vector> = {}) =>
    vectors.push({ name, kind, profile, valid, secret: NEW, now: NOW, headers: good, body: BODY, ...change });
  const spoil = (kind: Vector['kind'], name: string, from: RegExp | string, to: (found: string) => string) =>
    add(kind, name, false, { headers: edited(good, from, to) });

  const rotating = sign({ secrets: [NEW, OLD] });
  add('good', 'just signed', true);
  add('rotated', 'the old secret, during the overlap', true, { secret: OLD, headers: rotating });
  add('rotated', 'the new secret, during the overlap', profile !== 'sendhq', { headers: rotating });
  add('rotated', 'the old secret, after the overlap', false, { secret: OLD });
  add('tampered', 'a changed body', false, { body: BODY.replace('993', '992') });
  add('tampered', 'a body that was parsed and written again', false, { body: JSON.stringify(JSON.parse(BODY)) });
  add('tampered', 'a line break after the body', false, { body: `${BODY}\n` });
  add('tampered', 'signed with another secret', false, { headers: sign({ secrets: [OTHER] }) });
  spoil('tampered', 'one changed character', SIGNATURE, (it) => (it.startsWith('0') ? '1' : '0') + it.slice(1));
  add('malformed', 'no headers', false, { headers: {} });
  add('malformed', 'signed with the empty secret of an unset variable', false, {
    secret: '',
    headers: sign({ secrets: [''] }),
  });
  spoil('malformed', 'an empty signature', SIGNATURE, () => '');
  spoil('malformed', 'half a signature', SIGNATURE, (it) => it.slice(0, it.length / 2));
  spoil('malformed', 'a signature with more after it', SIGNATURE, (it) => `${it}00`);
  spoil('malformed', 'a signature that is not ASCII', SIGNATURE, (it) => `é${it.slice(1)}`);
  if (profile === 'sendhq') return vectors;

  add('good', '300 seconds old', true, { now: NOW + 300 });
  add('good', '300 seconds ahead', true, { now: NOW - 300 });
  add('stale', '301 seconds old', false, { now: NOW + 301 });
  add('stale', '301 seconds ahead', false, { now: NOW - 301 });
  spoil('tampered', 'a changed time', String(NOW), () => String(NOW + 1));
  spoil('malformed', 'no time', String(NOW), () => '');
  spoil('malformed', 'a time beyond 64 bits', String(NOW), () => '9'.repeat(30));
  spoil('malformed', 'a version other than v1', /^v1|(?<=,)v1/, () => 'v0');
  add('malformed', 'a signed time that is not a number', false, { headers: sign({ seconds: NaN }) });
  if (profile === 'standard') spoil('tampered', 'a changed id', ID, () => ID.replace('5', '6'));
  return vectors;
}

/** Test vectors for verifiers, made by the signers that the dispatcher uses. */
export function generate(): Promise<Record<string, string>> {
  const vectors = PROFILE_NAMES.flatMap(vectorsOf);
  return Promise.resolve({ 'examples/verifiers/vectors.json': `${JSON.stringify(vectors, null, 2)}\n` });
}
