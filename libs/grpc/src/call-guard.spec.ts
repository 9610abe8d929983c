import { ServerCredentials, status } from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { OpenConnections } from '@postern/api';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:http2';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { issueCertificate } from '../../../test/production/authority';
import { CallGuard } from './call-guard';
import { GrpcConnections } from './connections';
import { DecodingServer } from './decoding';
import { describedServices } from './definition';

jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate', 'setTimeout', 'clearTimeout'] });

const REFLECTION = '/grpc.reflection.v1.ServerReflection/ServerReflectionInfo';
/** A framed request for the list of services. */
const LIST = Buffer.of(0, 0, 0, 0, 3, 0x3a, 1, 0x2a);
let [server, sessions] = [undefined, []];

/** Starts a server that takes two connections, and gives a function that connects to it. */
async function serve(credentials = ServerCredentials.createInsecure(), ca?: Buffer, maxBytes?: number) {
  const connections = new GrpcConnections(new OpenConnections(2, maxBytes));
  server = new DecodingServer({ interceptors: [new CallGuard({}, 15, connections).intercept] });
  connections.watch(server);
  new ReflectionService(describedServices()).addToServer(server);
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials);
  return async () => {
    const session = connect(`${ca ? 'https' : 'http'}://127.0.0.1:${port}`, { ca }).on('error', () => undefined);
    sessions.push(session);
    await once(session, 'remoteSettings');
    return session;
  };
}

afterEach(() => {
  for (const session of sessions) session.destroy();
  sessions = [];
  server.forceShutdown();
});

const reflect = (session, metadata = {}) =>
  session.request({ ':method': 'POST', ':path': REFLECTION, 'content-type': 'application/grpc', ...metadata });

const statusOf = (stream) =>
  new Promise((resolve) => {
    const take = (headers) => 'grpc-status' in headers && resolve(status[headers['grpc-status']]);
    stream
      .on('response', take)
      .on('trailers', take)
      .on('close', () => resolve('no status'))
      .resume();
  });

test.each([
  [200, 0, 'OK'],
  [201, 0, 'RESOURCE_EXHAUSTED'],
  [1000, 0, 'RESOURCE_EXHAUSTED'],
  [1, 200, 'RESOURCE_EXHAUSTED'],
])(
  'a reflection call with %i requests at once, and %i after the first answer, ends with %s',
  async (first, later, code) => {
    const stream = reflect(await (await serve())());
    const ended = statusOf(stream);
    stream.write(Buffer.concat(Array(first).fill(LIST)));
    if (later) await once(stream, 'data');
    stream.end(Buffer.concat(Array(later).fill(LIST)));
    expect(await ended).toBe(code);
  },
);

async function serveTls(maxBytes?: number) {
  const folder = mkdtempSync(join(tmpdir(), 'postern-'));
  const [ca, cert_chain, private_key] = Object.values(issueCertificate(folder, 'grpc')).map((path) =>
    readFileSync(path),
  );
  rmSync(folder, { recursive: true });
  return serve(ServerCredentials.createSsl(null, [{ cert_chain, private_key }]), ca, maxBytes);
}

test.each([
  ['without TLS', () => serve()],
  ['with TLS', serveTls],
])('at the limit, an idle connection %s gives way, and one with a call under way stays', async (_name, start) => {
  const open = await start();
  const call = reflect(await open());
  call.write(LIST);
  await once(call, 'data');
  const idle = await open();
  const closed = new Promise((resolve) => idle.on('close', resolve));
  await once(reflect(idle).end(LIST).resume(), 'close');
  jest.advanceTimersByTime(3000);

  expect(await statusOf(reflect(await open()).end(LIST))).toBe('OK');
  await closed;
  expect(await statusOf(call.end(LIST))).toBe('OK');
});

describe('at the limit of memory', () => {
  const MAX_BYTES = 200_000;
  const servePlain = () => serve(undefined, undefined, MAX_BYTES);
  const startCalls = (count: number, metadata?: object) => (session) =>
    Array.from({ length: count }, () => reflect(session, metadata));
  const sendRequests = (session) => [reflect(session).end(Buffer.concat(Array(20).fill(LIST)))];

  test.each([
    ['many calls', servePlain, startCalls(30)],
    ['many calls over TLS', () => serveTls(MAX_BYTES), startCalls(30)],
    ['long metadata', servePlain, startCalls(4, { long: 'x'.repeat(50_000) })],
    ['many requests to reflection', servePlain, sendRequests],
  ])('a connection with %s gives way, and an older one with one call stays', async (_name, start, fill) => {
    const open = await start();
    const call = reflect(await open());
    call.write(LIST);
    await once(call, 'data');
    const heavy = await open();
    for (const stream of fill(heavy)) stream.on('error', () => undefined).resume();
    await new Promise((resolve) => heavy.on('close', resolve));
    expect(await statusOf(call.end(LIST))).toBe('OK');
  });

  test('calls that have ended no longer count', async () => {
    const session = await (await servePlain())();
    for (let count = 0; count < 40; count++) expect(await statusOf(reflect(session).end(LIST))).toBe('OK');
  });
});
