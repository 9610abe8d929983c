import { pbkdf2Sync, randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';

/** Each request's key and version in Kafka's protocol. kafkajs has no call that sets a SCRAM password. */
const SASL_HANDSHAKE = [17, 1];
const SASL_AUTHENTICATE = [36, 0];
const ALTER_USER_SCRAM_CREDENTIALS = [51, 0];
const SCRAM_SHA_256 = 1;
/** The least that Kafka allows. The password is random, so more would add nothing. */
const ITERATIONS = 4096;
const NO_TAGS = Buffer.of(0);

function int(bytes: number, value: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

const sized = (bytes: number, value: Buffer) => Buffer.concat([int(bytes, value.length), value]);
/** Newer requests write a length of under 127 as one byte, which holds the length plus one. */
const compactLength = (length: number) => Buffer.of(length + 1);
const compact = (value: Buffer) => Buffer.concat([compactLength(value.length), value]);

function request(keyAndVersion: number[], ...fields: Buffer[]): Buffer {
  const [correlationId, clientId] = [int(4, 0), sized(2, Buffer.from('postern'))];
  return sized(4, Buffer.concat([...keyAndVersion.map((it) => int(2, it)), correlationId, clientId, ...fields]));
}

/**
 * Logs in with PLAIN, and asks the broker to take the same password for SCRAM. This sends the password, so the socket must
 * be known to be the broker's. The caller learns whether it worked by logging in with SCRAM.
 */
export async function setScramPassword(socket: Socket, username: string, password: string): Promise<void> {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, ITERATIONS, 32, 'sha256');
  const user = [compact(Buffer.from(username)), int(1, SCRAM_SHA_256), int(4, ITERATIONS), compact(salt)];
  const deletions = compactLength(0);
  const upsertions = Buffer.concat([compactLength(1), ...user, compact(salted), NO_TAGS]);
  const requests = [
    request(SASL_HANDSHAKE, sized(2, Buffer.from('PLAIN'))),
    request(SASL_AUTHENTICATE, sized(4, Buffer.from(`\0${username}\0${password}`))),
    request(ALTER_USER_SCRAM_CREDENTIALS, NO_TAGS, deletions, upsertions, NO_TAGS),
  ];
  addAbortSignal(AbortSignal.timeout(10_000), socket);
  let answer = Buffer.alloc(0);
  socket.write(requests.shift() ?? '');
  for await (const chunk of socket) {
    answer = Buffer.concat([answer, chunk as Buffer]);
    if (answer.length < 4 || answer.length < 4 + answer.readUInt32BE()) continue;
    const next = requests.shift();
    if (!next) return;
    answer = Buffer.alloc(0);
    socket.write(next);
  }
}
