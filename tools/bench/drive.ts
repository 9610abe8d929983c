import { setTimeout as sleep } from 'node:timers/promises';
import type { Receiver } from './receiver';

/** How long after the last arrival the rest count as undelivered. */
const MAX_SILENCE_MS = 30_000;

/** One connection. `send` sends the inputs from `seq` on, and says whether they were acknowledged. */
export interface Sender {
  send(seq: number): Promise<boolean>;
  close(): unknown;
}

export interface Load {
  open: () => Sender | Promise<Sender>;
  connections: number;
  inputs: number;
  /** Inputs in one call, and deliveries of one input. */
  batch?: number;
  fanOut?: number;
  /** Inputs a second. They then leave on a fixed schedule, and latency counts from it. */
  rate?: number;
  /** Whether an input is meant to arrive. */
  counts?: (seq: number) => boolean;
  /** Stops what was started for this load alone. */
  end?: () => Promise<void>;
}

export interface Result {
  perSecond: number;
  p50: number;
  p99: number;
  /** Refused, or acknowledged and never delivered. */
  missing: number;
}

let nextSeq = 0;

/** Sends the load, and measures from the first call to the last receipt. */
export async function drive(load: Load, receiver: Receiver): Promise<Result> {
  const { inputs, batch = 1, fanOut = 1, rate, counts = () => true } = load;
  // Numbers are never used twice, so late arrivals from an earlier run are not counted.
  const first = nextSeq;
  nextSeq += Math.ceil(inputs / 1e5) * 1e5;
  const [sentAt, arrivals] = [new Float64Array(inputs), new Uint16Array(inputs)];
  const latencies: number[] = [];
  let lastArrival = 0;
  receiver.onArrival = (seq) => {
    const index = seq - first;
    if (index >= 0 && (arrivals[index] = (arrivals[index] ?? 0) + 1) === fanOut) {
      latencies.push((lastArrival = performance.now()) - (sentAt[index] ?? 0));
    }
  };

  const senders = await Promise.all(Array.from({ length: load.connections }, async () => load.open()));
  const start = performance.now();
  let [next, expected, refused] = [0, 0, 0];
  await Promise.all(
    senders.map(async (sender) => {
      for (let index; (index = next) < inputs;) {
        next += batch;
        const due = rate ? start + (index * 1000) / rate : performance.now();
        if (rate) await sleep(due - performance.now());
        sentAt.fill(due, index, index + batch);
        if (!(await sender.send(first + index))) refused += batch;
        else if (counts(first + index)) expected += batch;
      }
      await sender.close();
    }),
  );
  const sent = performance.now();
  while (latencies.length < expected && performance.now() - Math.max(sent, lastArrival) < MAX_SILENCE_MS)
    await sleep(10);

  const sorted = Float64Array.from(latencies).sort();
  const percentile = (share: number) => sorted[Math.floor((sorted.length - 1) * share)] ?? NaN;
  return {
    perSecond: (sorted.length * fanOut * 1000) / (lastArrival - start),
    p50: percentile(0.5),
    p99: percentile(0.99),
    missing: refused + Math.max(expected - sorted.length, 0),
  };
}
