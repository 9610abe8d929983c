import { SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, type IncomingHttpHeaders } from 'node:http2';
import { workerData } from 'node:worker_threads';
import { repeatFor } from './scene';

/** This runs as a thread, since writing to so many sockets would stall the one that times the quiet tenant. */
export interface Uploads {
  via: keyof typeof PROTOCOLS;
  url: string;
  headers: Record<string, string>;
  /** A batch that is refused only once it has been read and parsed. */
  body: Uint8Array;
  callers: number;
  ms: number;
}

const { via, url, headers, body, callers, ms } = workerData as Uploads;

async function overHttp(): Promise<unknown> {
  const sent = request(url, { method: 'POST', headers }).on('error', () => undefined);
  const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
  return response.resume().statusCode;
}

/** A client library would copy the request for each call, which would take more of the cores than Postern does. */
async function overGrpc(): Promise<unknown> {
  const { origin, pathname } = new URL(url);
  // In megabytes. With less than the request's size, Node would refuse the answer.
  const session = connect(origin, { maxSessionMemory: 64 }).on('error', () => undefined);
  const sent = session.request({
    ...headers,
    ':method': 'POST',
    ':path': pathname,
    'content-type': 'application/grpc',
  });
  const [response] = (await once(sent.on('error', () => undefined).end(body), 'response')) as [IncomingHttpHeaders];
  session.destroy();
  return Number(response['grpc-status']);
}

const PROTOCOLS = {
  HTTP: { send: overHttp, invalid: 422, overShare: 429 },
  gRPC: { send: overGrpc, invalid: 3, overShare: 8 },
};

void repeatFor(ms, callers, async () => {
  const { send, invalid, overShare } = PROTOCOLS[via];
  const status = await send();
  if (status === overShare) await sleep(SECOND);
  else if (status !== invalid) throw new Error(`A faulty batch got ${String(status)}`);
}).then(() => process.exit());
