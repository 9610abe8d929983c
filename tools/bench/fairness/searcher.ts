import { workerData } from 'node:worker_threads';
import { Client } from '../../harness/client';
import { repeatFor } from './scene';

/** This runs as a thread, since opening hundreds of connections stalls the one that times the quiet tenant. */
export interface Searches {
  url: string;
  /** One set for each tenant. */
  headers: Record<string, string>[];
  callers: number;
  ms: number;
}

const { url, headers, callers, ms } = workerData as Searches;
const clients = headers.map((own) => new Client({ urlOf: () => url }, own));

void Promise.all(clients.map((client) => repeatFor(ms, callers, () => client.get(url)))).then(() => process.exit());
