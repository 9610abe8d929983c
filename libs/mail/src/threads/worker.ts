import { setImmediate } from 'node:timers/promises';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '@postern/domain';
import { type Compute, Examiner, type Job } from '../examiner';
import { readContent, shownText } from '../mime/content';
import type { BodyText, Reading } from '../reading';
import { hasStoredText } from '../stored-text';
import { asBuffer, BEAT_MS, BEATS, COMPUTING, type Request, type Response, type Setup } from './protocol';

const port = parentPort as MessagePort;
const { options, pulse } = workerData as Setup;
const send = (response: Response, transfer: ArrayBuffer[] = []) => port.postMessage(response, transfer);
const examiner = new Examiner({ ...options, warn: (warning) => send({ warning }) });
const encoder = new TextEncoder();

// mailauth prints a debugging line for some signatures, which would land among the service's logs.
console.log = () => undefined;

let lastTurn: Promise<unknown> = Promise.resolve();
let open = 0;
let heart: NodeJS.Timeout | undefined;

function beat(): void {
  if (!Atomics.load(pulse, COMPUTING)) Atomics.add(pulse, BEATS, 1);
}

/** Any number of messages wait for the network together, but they compute in turn, so a stall has one culprit. */
function turnsOf(id: number): Compute {
  return (step) => {
    const turn = lastTurn.then(async () => {
      // What the previous message does next is not this one's doing.
      await setImmediate();
      Atomics.store(pulse, COMPUTING, id);
      try {
        return await step();
      } finally {
        Atomics.store(pulse, COMPUTING, 0);
        beat();
      }
    });
    const ignore = () => undefined;
    lastTurn = turn.then(ignore, ignore);
    return turn;
  };
}

async function read(job: Job, compute: Compute): Promise<Partial<Reading>> {
  const jsonOf = (text: BodyText) =>
    compute(() => Promise.resolve(asBuffer(encoder.encode(JSON.stringify(shownText(text))))));
  if (job.textOnly) return { textJson: await jsonOf((await compute(() => readContent(job))).text) };
  const { text, ...reading } = await examiner.read(job, compute);
  const isStored = hasStoredText({ size_bytes: job.raw.length, parse_error: reading.parse_error });
  return isStored ? { ...reading, textJson: await jsonOf(text) } : reading;
}

async function answer({ id, job }: Request): Promise<void> {
  if (open++ === 0) heart = setInterval(beat, BEAT_MS);
  try {
    const reading = await read({ ...job, raw: asBuffer(job.raw) }, turnsOf(id));
    const moved = [reading.textJson, ...(reading.attachments ?? []).map(({ content }) => content)];
    send(
      { id, reading },
      moved.flatMap((bytes) => (bytes ? [bytes.buffer as ArrayBuffer] : [])),
    );
  } catch (error) {
    send({ id, error: messageOf(error) });
  } finally {
    if (--open === 0) clearInterval(heart);
  }
}

port.on('message', (request: Request) => void answer(request));
beat();
