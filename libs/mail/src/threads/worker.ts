import { setImmediate } from 'node:timers/promises';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { FairLimiter, messageOf } from '@postern/domain';
import { type RunStep, MessageAnalyzer, type ReadJob } from '../message-analyzer';
import { readContent, shownText } from '../mime/content';
import { shortenedText } from '../mime/full-content';
import type { BodyText, ReadResult } from '../types';
import { hasStoredText } from '../stored-text';
import {
  asBuffer,
  HEARTBEAT_MS,
  HEARTBEATS,
  COMPUTING_JOB,
  type JobRequest,
  type WorkerMessage,
  type WorkerData,
} from './protocol';

const port = parentPort as MessagePort;
const { options, status } = workerData as WorkerData;
const send = (response: WorkerMessage, transfer: ArrayBuffer[] = []) => port.postMessage(response, transfer);
const analyzer = new MessageAnalyzer({ ...options, warn: (warning) => send({ warning }) });
const encoder = new TextEncoder();

// mailauth prints a debugging line for some signatures, which would land among the service's logs.
console.log = () => undefined;
// Each DNS record that is absent is an error, and only an error's message leaves this thread.
Error.stackTraceLimit = 0;

const oneAtATime = new FairLimiter(1);
let openJobs = 0;
let heartbeatTimer: NodeJS.Timeout | undefined;

function heartbeat(): void {
  if (!Atomics.load(status, COMPUTING_JOB)) Atomics.add(status, HEARTBEATS, 1);
}

/** Messages wait for the network together but compute one at a time, so it is known which one caused a stall. */
function stepRunnerOf(id: number, tenantId = ''): RunStep {
  return (step) =>
    oneAtATime.run(tenantId, async () => {
      // Lets the previous message's callbacks run first, so that their time is not counted against this one.
      await setImmediate();
      Atomics.store(status, COMPUTING_JOB, id);
      try {
        return await step();
      } finally {
        Atomics.store(status, COMPUTING_JOB, 0);
        heartbeat();
      }
    });
}

async function read(job: ReadJob, compute: RunStep): Promise<Partial<ReadResult>> {
  const jsonOf = (text: BodyText) =>
    compute(() => Promise.resolve(asBuffer(encoder.encode(JSON.stringify(shownText(text))))));
  if (job.shortenOnly)
    return { textJson: await compute(() => Promise.resolve(asBuffer(encoder.encode(shortenedText(job.raw))))) };
  if (job.textOnly) return { textJson: await jsonOf((await compute(() => readContent(job))).text) };
  const { text, ...reading } = await analyzer.read(job, compute);
  const isStored = hasStoredText({ size_bytes: job.raw.length, parse_error: reading.parse_error });
  return isStored ? { ...reading, textJson: await jsonOf(text) } : reading;
}

async function answer({ id, job }: JobRequest): Promise<void> {
  if (openJobs++ === 0) heartbeatTimer = setInterval(heartbeat, HEARTBEAT_MS);
  try {
    const reading = await read({ ...job, raw: asBuffer(job.raw) }, stepRunnerOf(id, job.tenantId));
    const moved = [reading.textJson, ...(reading.attachments ?? []).map(({ content }) => content)];
    send(
      { id, reading },
      moved.flatMap((bytes) => (bytes ? [bytes.buffer as ArrayBuffer] : [])),
    );
  } catch (error) {
    send({ id, error: messageOf(error) });
  } finally {
    if (--openJobs === 0) clearInterval(heartbeatTimer);
  }
}

port.on('message', (request: JobRequest) => void answer(request));
heartbeat();
