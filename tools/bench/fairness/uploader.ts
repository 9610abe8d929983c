import { SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { workerData } from 'node:worker_threads';
import { repeatFor } from './scene';

/** This runs as a thread, since writing to so many sockets would stall the one that times the quiet tenant. */
export interface Uploads {
  url: string;
  headers: Record<string, string>;
  /** A batch that is refused only once it has been read and parsed. */
  json: string;
  callers: number;
  ms: number;
}

const { url, headers, json, callers, ms } = workerData as Uploads;
const body = Buffer.from(json);

void repeatFor(ms, callers, async () => {
  const sent = request(url, { method: 'POST', headers }).on('error', () => undefined);
  const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
  const { statusCode: status = 0 } = response.resume();
  if (status === 429) await sleep(SECOND);
  else if (status !== 422) throw new Error(`A faulty batch got ${status}`);
}).then(() => process.exit());
