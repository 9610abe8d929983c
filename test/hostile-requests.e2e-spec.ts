import { status } from '@grpc/grpc-js';
import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { GrpcClient, RPCS } from './grpc/client';
import { EMAILS, type Tenant } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const STALL_SECONDS = 4;
const postern = usePostern({
  env: { POSTERN_REQUEST_STALL_SECONDS: `${STALL_SECONDS}`, POSTERN_SMTP_STALL_SECONDS: `${STALL_SECONDS}` },
});

type Chunks = Iterable<string | Buffer> | AsyncIterable<string | Buffer>;

async function* trickle(start: string | Buffer) {
  for (yield start; ; await sleep(200)) yield 'x';
}
function* endless(start: string | Buffer, more: string | Buffer) {
  for (yield start; ;) yield more;
}
/** Takes twice as long as a request may stall. */
async function* slowLink(start: string, body: string | Buffer) {
  yield start;
  const step = Math.ceil(body.length / (STALL_SECONDS * 10));
  for (let at = 0; at < body.length; at += step) yield await sleep(200, body.slice(at, at + step));
}

/** Sends the chunks whatever the answer, and resolves when the server has closed the stream. */
async function pour(stream: Duplex, chunks: Chunks, thenEnd = false) {
  const closed = new Promise((resolve) => stream.on('error', () => undefined).once('close', resolve));
  for await (const chunk of chunks) {
    if (stream.destroyed) break;
    await new Promise((resolve) => stream.write(chunk, () => setImmediate(resolve)));
  }
  if (thenEnd) stream.end();
  await closed;
}

/** All that the server said. */
async function talk(protocol: 'HTTP' | 'SMTP', chunks: Chunks) {
  let heard = '';
  const socket = connect(Number(postern.env[`POSTERN_${protocol}_PORT`]), '127.0.0.1');
  await pour(
    socket.on('data', (data) => (heard += data)),
    chunks,
  );
  return heard;
}

async function talkGrpc({ headers }: Tenant, name: string, chunks: Chunks, thenEnd = false) {
  const session = connectHttp2(`http://127.0.0.1:${postern.env.POSTERN_GRPC_PORT}`);
  const grpc = { ':method': 'POST', ':path': RPCS[name].path, 'content-type': 'application/grpc', te: 'trailers' };
  const stream = session.request({ ...grpc, ...headers }).resume();
  let code;
  for (const event of ['response', 'trailers']) stream.on(event, (fields) => (code = fields['grpc-status']));
  await pour(stream, chunks, thenEnd).finally(() => session.destroy());
  return status[code];
}

function prefix(length: number) {
  const bytes = Buffer.alloc(5);
  bytes.writeUInt32BE(length, 1);
  return bytes;
}

const post = ({ key }: Tenant, path: string, length?: number) =>
  `POST ${path} HTTP/1.1\r\nhost: a\r\nconnection: ${length ? 'close' : 'keep-alive'}\r\nauthorization: Bearer ${key}\r\n` +
  `${length ? `content-length: ${length}` : 'transfer-encoding: chunked'}\r\n\r\n`;
const envelope = ({ domain }: Tenant) =>
  `HELO a.test\r\nMAIL FROM:<ada@sender.test>\r\nRCPT TO:<in@${domain}>\r\nDATA\r\n`;
const LINES = `${'x'.repeat(998)}\r\n`.repeat(64);
const CHUNK = `${LINES.length.toString(16)}\r\n${LINES}\r\n`;
const BRACKETS = `{"a":${'['.repeat(4e6)}${']'.repeat(4e6)}}`;
const multipart = (_, level) => `Content-Type: multipart/mixed; boundary=b${level}x\r\n\r\n--b${level}x\r\n`;

/** What each of these requests gets, and what it should. */
function hostile(tenant: Tenant): Record<string, [Promise<unknown>, RegExp]> {
  const http = (chunks: Chunks) => talk('HTTP', chunks);
  const smtp = (chunks: Chunks) => talk('SMTP', chunks);
  const mail = `${EMAILS}?to=in@${tenant.domain}`;
  const deep = `{"events":[{"event_type":"a","data":${BRACKETS}}]}`;
  const grpc = new GrpcClient(postern.process(), tenant.headers);
  const batch = (events) => grpc.call('PublishBatch', events).then(({ code, details }) => `${code} ${details}`);
  const tooSlow = /^HTTP\/1.1 408 .*problem\+json.*too slowly/s;
  // prettier-ignore
  return {
    'HTTP, silent': [http([]), /^HTTP\/1.1 408 /],
    'HTTP, slow headers': [http(trickle('GET /healthz HTTP/1.1\r\nx: ')), /^HTTP\/1.1 408 /],
    'HTTP, slow event': [http(trickle(post(tenant, '/v1/events', 1e5))), tooSlow],
    'HTTP, mail that stalls on its way to S3': [http([post(tenant, mail, 1e6), LINES.repeat(8)]), tooSlow],
    'HTTP, oversized headers': [http([`GET /${'x'.repeat(132_000)}`]), /^HTTP\/1.1 431 /],
    'HTTP, oversized': [http([post(tenant, '/v1/events', 2e6)]), /^HTTP\/1.1 413 /],
    'HTTP, nested': [http([post(tenant, '/v1/events/batch', deep.length), deep]), /^HTTP\/1.1 400 .*levels deep/s],
    'HTTP, endless': [http(endless(post(tenant, '/v1/events'), CHUNK)), /^HTTP\/1.1 413 /],
    'HTTP, endless where no body is read': [
      http(endless('GET /healthz HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n', CHUNK)),
      /^HTTP\/1.1 200 (?!.*HTTP)/s,
    ],
    'SMTP, slow command': [smtp(trickle('HELO ')), /^421 .*too slowly/m],
    'SMTP, slow message': [smtp(trickle(envelope(tenant))), /^354 .*\r\n421 .*too slowly/m],
    'SMTP, oversized': [smtp(['EHLO a.test\r\nMAIL FROM:<a@a.test> SIZE=60000000\r\nQUIT\r\n']), /^552 /m],
    'SMTP, nested': [smtp([envelope(tenant), ...Array.from({ length: 5000 }, multipart), '.\r\nQUIT\r\n']), /^250 .*Queued/m],
    'SMTP, endless': [smtp(endless(envelope(tenant), LINES)), /^354 .*\r\n552 /m],
    'gRPC, slow': [talkGrpc(tenant, 'Publish', trickle(prefix(1e5))), /^DEADLINE_EXCEEDED/],
    'gRPC, oversized': [talkGrpc(tenant, 'Publish', [prefix(1e7), LINES.repeat(20)]), /^RESOURCE_EXHAUSTED/],
    'gRPC, nested JSON': [batch({ events: [{ event_type: 'a', data_json: BRACKETS }] }), /^INVALID_ARGUMENT .*levels deep/],
    'gRPC, nested groups': [batch(Buffer.alloc(1e6, 0x7b)), /^INVALID_ARGUMENT/],
    'gRPC, endless': [talkGrpc(tenant, 'Publish', endless(prefix(0), prefix(0))), /^UNIMPLEMENTED/],
  };
}

test('slow, oversized, deeply nested and endless requests are ended, while other traffic is delivered', async () => {
  const [villain, tenant] = [await postern.tenant(), await postern.tenant()];
  const [spoils, events, mailbox] = [await villain.mailbox(), await tenant.webhook(), await tenant.mailbox()];
  const refused = await villain.webhook();
  const grpc = new GrpcClient(postern.process(), tenant.headers);

  const cases = Object.entries(hostile(villain));
  let open = cases.length;
  for (const [, [answer]] of cases) void answer.finally(() => open--);
  let rounds = 0;
  while (open > 0) {
    await tenant.publish();
    await grpc.ok('Publish', { event_type: 'a', data_json: '{}' });
    await postern.sendMail(`in@${tenant.domain}`, message());
    await Promise.all([events.receiver.received(2 * ++rounds), mailbox.receiver.received(rounds)]);
  }

  expect(rounds).toBeGreaterThan(1);
  for (const [name, [answer, expected]] of cases)
    expect({ [name]: await answer }).toEqual({ [name]: expect.stringMatching(expected) });
  // Mail is never refused for its shape: it is delivered with what could be read.
  const [{ json }] = await spoils.receiver.received();
  expect(json.data.email.parse_error).toBeTruthy();
  await postern.settled();
  expect([spoils.receiver.requests.length, refused.receiver.requests.length]).toEqual([1, 0]);
});

test('a large request on a slow but steady link is accepted', async () => {
  const tenant = await postern.tenant();
  const [events, mailbox] = [await tenant.webhook(), await tenant.mailbox()];
  const raw = () => message({ text: LINES.repeat(8) });
  const overHttp = raw();
  const event = RPCS.Publish.requestSerialize({ event_type: 'a', data_json: JSON.stringify({ text: LINES }) });

  expect(
    await Promise.all([
      talk('HTTP', slowLink(post(tenant, `${EMAILS}?to=in@${tenant.domain}`, overHttp.length), overHttp)),
      talk('SMTP', slowLink(envelope(tenant), `${raw()}.\r\nQUIT\r\n`)),
      talkGrpc(tenant, 'Publish', slowLink('', Buffer.concat([prefix(event.length), event])), true),
    ]),
  ).toEqual([expect.stringMatching(/^HTTP\/1.1 202 /), expect.stringMatching(/^250 .*Queued/m), 'OK']);
  await until(() => events.receiver.requests.length === 1 && mailbox.receiver.requests.length === 2);
});
