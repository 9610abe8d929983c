import { status } from '@grpc/grpc-js';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, constants } from 'node:http2';
import { deflateSync, gzipSync } from 'node:zlib';
import { GrpcClient, RPCS } from './grpc/client';
import { usePostern } from './system/postern';
import { until } from './system/until';

const MIB = 2 ** 20;
const postern = usePostern();
const sized = (bytes) => ({ event_type: 'order.paid', data_json: `{"a":"${'x'.repeat(bytes - 8)}"}` });
const batchOf = (count, bytes) => ({ events: Array(count).fill(sized(bytes)) });

let session;
beforeEach(() => (session = connect(`http://127.0.0.1:${postern.process().env.POSTERN_GRPC_PORT}`)));
afterEach(() => session.destroy());

function startCall(path, headers) {
  const stream = session.request({ ...headers, ':method': 'POST', ':path': path, 'content-type': 'application/grpc' });
  return stream.on('error', () => undefined);
}

function framed(message, isCompressed, declared = message.length) {
  const prefix = Buffer.of(isCompressed ? 1 : 0, 0, 0, 0, 0);
  prefix.writeUInt32BE(declared, 1);
  return Buffer.concat([prefix, message]);
}

/** Sends a message as it is. One that is shorter than it declares leaves the call open. */
function send(path, headers, message, declared = message.length) {
  const stream = startCall(path, headers);
  stream.write(framed(message, 'grpc-encoding' in headers, declared));
  if (declared <= message.length) stream.end();
  return endingOf(stream);
}

/** Starts three calls that together fill the tenant's room for decompressed requests, and leaves them open. */
async function fillDecompressedRoom({ headers }) {
  const message = framed(gzipSync(RPCS.PublishBatch.requestSerialize(batchOf(12, MIB))), true);
  const streams = [1, 2, 3].map(() => startCall(RPCS.PublishBatch.path, { ...headers, 'grpc-encoding': 'gzip' }));
  for (const stream of streams) stream.write(message);
  // This call has its answer only after the messages before it were read.
  await send(RPCS.Publish.path, headers, RPCS.Publish.requestSerialize(sized(100)));
  return { streams, message };
}

async function endingOf(stream) {
  const [head] = await once(stream.resume(), 'response');
  const [ending] = 'grpc-status' in head ? [head] : await once(stream, 'trailers');
  const details = decodeURIComponent(ending['grpc-message'] ?? '');
  return { code: status[ending['grpc-status']], details, retryAfter: ending['retry-after'] };
}

test("a tenant's large requests wait for room and are then refused, while another tenant's pass", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const start = () => send(RPCS.PublishBatch.path, busy.headers, Buffer.alloc(100), 16 * MIB);

  // Two have room and eight wait.
  expect(await Promise.any(Array.from({ length: 11 }, start))).toEqual({
    code: 'RESOURCE_EXHAUSTED',
    details: expect.stringContaining('128 MiB of requests'),
    retryAfter: '1',
  });
  const overHttp = await busy.fetch('POST', '/v1/events', {
    event_type: 'order.paid',
    data: { a: 'x'.repeat(50_000) },
  });
  expect(overHttp.status).toBe(429);
  const [own, other] = [busy, quiet].map(({ headers }) => new GrpcClient(postern.process(), headers));
  expect((await other.ok('PublishBatch', batchOf(10, MIB))).event_ids).toHaveLength(10);
  await own.ok('Publish', sized(100));

  session.destroy();
  await until(async () => (await own.call('Publish', sized(MIB))).code === 'OK');
});

test('requests that wait do not hold up those on the same connection that have room', async () => {
  const grpc = new GrpcClient(postern.process(), (await postern.tenant()).headers);
  const answers = await Promise.all(Array.from({ length: 12 }, () => grpc.ok('PublishBatch', batchOf(6, MIB))));
  expect(new Set(answers.flatMap(({ event_ids }) => event_ids)).size).toBe(72);
});

test('a second message cannot grow in the room of the first', async () => {
  const { headers } = await postern.tenant();
  const first = RPCS.PublishBatch.requestSerialize(batchOf(1, 20_000));
  const both = Buffer.concat([first, Buffer.of(0, 0, 0xf0, 0, 0), Buffer.alloc(200_000)]);
  expect(await send(RPCS.PublishBatch.path, headers, both, first.length)).toMatchObject({ code: 'UNIMPLEMENTED' });
});

describe.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
])('with %s', (encoding, compress) => {
  const sendAs = (tenant, path, message) => send(path, { ...tenant.headers, 'grpc-encoding': encoding }, message);

  test('small and large requests arrive whole', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.webhook();
    const { path, requestSerialize } = RPCS.Publish;
    const random = { event_type: 'order.paid', data_json: `{"a":"${randomBytes(100_000).toString('hex')}"}` };
    const events = [sized(20), sized(MIB), random];
    for (const event of events)
      expect(await sendAs(tenant, path, compress(requestSerialize(event)))).toMatchObject({ code: 'OK' });
    const received = (await receiver.received(3)).map(({ json }) => JSON.stringify(json.data));
    expect(received.sort()).toEqual(events.map(({ data_json }) => data_json).sort());
  });

  test("a request grows no larger than its own call's limit, also where no key is needed", async () => {
    const tenant = await postern.tenant();
    const bomb = compress(Buffer.alloc(5 * MIB));
    expect(await sendAs(tenant, RPCS.Publish.path, bomb)).toMatchObject({
      code: 'RESOURCE_EXHAUSTED',
      details: expect.stringContaining('1056768 bytes'),
    });
    expect(await sendAs({}, '/grpc.health.v1.Health/Check', bomb)).toMatchObject({
      code: 'RESOURCE_EXHAUSTED',
      details: expect.stringContaining('8192 bytes'),
    });
  });

  test('a damaged request is refused', async () => {
    const damaged = compress(RPCS.Publish.requestSerialize(sized(100))).fill(0, 0, 2);
    expect(await sendAs(await postern.tenant(), RPCS.Publish.path, damaged)).toMatchObject({
      code: 'INVALID_ARGUMENT',
      details: 'The request could not be decompressed.',
    });
  });
});

test('gzip that names too small a size is refused, and so is an unknown encoding', async () => {
  const { headers } = await postern.tenant();
  const understated = gzipSync(Buffer.alloc(MIB));
  understated.writeUInt32LE(100, understated.length - 4);
  const sendAs = (encoding) => send(RPCS.Publish.path, { ...headers, 'grpc-encoding': encoding }, understated);
  expect(await sendAs('gzip')).toMatchObject({ code: 'INVALID_ARGUMENT' });
  expect(await sendAs('constructor')).toMatchObject({ code: 'UNIMPLEMENTED' });
});

test('a second message is refused at once, so that calls which have room never wait for more', async () => {
  const tenant = await postern.tenant();
  const { streams, message } = await fillDecompressedRoom(tenant);
  const endings = await Promise.all(streams.map((stream) => endingOf(stream.end(message))));
  expect(endings.map(({ code }) => code)).toEqual(Array(3).fill('UNIMPLEMENTED'));
}, 20_000);

test('a large message cannot follow a small one', async () => {
  const { headers } = await postern.tenant();
  const small = framed(RPCS.PublishBatch.requestSerialize(batchOf(1, 100)), false);
  const stream = startCall(RPCS.PublishBatch.path, headers);
  stream.write(Buffer.concat([small, framed(Buffer.alloc(100_000), false, 16 * MIB)]));
  expect(await endingOf(stream)).toMatchObject({ code: 'UNIMPLEMENTED' });
});

test('a small deflated request does not wait for room', async () => {
  const tenant = await postern.tenant();
  const { streams } = await fillDecompressedRoom(tenant);
  const endings = streams.map(endingOf);
  const small = deflateSync(RPCS.Publish.requestSerialize(sized(100)));
  const sent = send(RPCS.Publish.path, { ...tenant.headers, 'grpc-encoding': 'deflate' }, small);
  expect(await Promise.race([sent, ...endings])).toMatchObject({ code: 'OK' });
});

test('a call that is cancelled while it waits to be decompressed leaves nothing in memory', async () => {
  const bufferBytes = async () => {
    const metrics = await (await postern.operator.fetch('GET', '/metrics')).text();
    return Number(/^nodejs_external_memory_bytes\S* (\d+)/m.exec(metrics)[1]);
  };
  const tenant = await postern.tenant();
  const message = framed(gzipSync(Buffer.alloc(15 * MIB), { level: 0 }), true);
  const { streams } = await fillDecompressedRoom(tenant);
  const before = await bufferBytes();
  for (let count = 0; count < 24; count++) {
    const stream = startCall(RPCS.PublishBatch.path, { ...tenant.headers, 'grpc-encoding': 'gzip' });
    await new Promise((written) => stream.write(message, written));
    // Node may crash if a stream is closed while it is still handling the answer to a ping.
    await new Promise((answered) => session.ping(() => setImmediate(answered)));
    stream.close(constants.NGHTTP2_CANCEL);
  }
  expect((await bufferBytes()) - before).toBeLessThan(200 * MIB);
  expect(streams.map(({ closed }) => closed)).toEqual([false, false, false]);
});
