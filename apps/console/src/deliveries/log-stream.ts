import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'react';
import { type ApiError, isRefusal, open, type Query } from '../api/client';
import type { LogRecord } from '../api/types';

export const KEPT_RECORDS = 200;
/** Records can come by the thousand a second, so they are shown in batches. */
const PAINT_MS = 250;
const RECONNECT_MS = 2000;

interface Listener {
  state: (state: 'connecting' | 'open' | ApiError) => void;
  record: (record: LogRecord) => void;
}

/** EventSource cannot send a key in a header, so this reads the stream with fetch, and reconnects by itself. */
async function follow(query: Query, signal: AbortSignal, listener: Listener): Promise<void> {
  for (;;) {
    try {
      const { body } = await open('GET /v1/deliveries/stream', { query, signal });
      listener.state('open');
      const parser = createParser({
        onEvent: ({ event = 'message', data }) => {
          if (event === 'message') listener.record(JSON.parse(data) as LogRecord);
        },
      });
      await body
        ?.pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
    } catch (error) {
      if (isRefusal(error)) {
        listener.state(error as ApiError);
        return;
      }
    }
    if (signal.aborted) return;
    listener.state('connecting');
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/** The latest records of the log, newest first. */
export function useLog(status?: string, webhookId?: string) {
  const [records, setRecords] = useState<LogRecord[]>([]);
  const [state, setState] = useState<Parameters<Listener['state']>[0]>('connecting');
  useEffect(() => {
    const stop = new AbortController();
    const fresh: LogRecord[] = [];
    const record = (next: LogRecord) => fresh.push(next) > KEPT_RECORDS && fresh.shift();
    void follow({ status, webhook_id: webhookId }, stop.signal, { state: setState, record });
    const painting = setInterval(() => {
      const batch = fresh.splice(0).reverse();
      // The log may hold a record twice.
      if (batch.length > 0) setRecords((old) => distinct([...batch, ...old]).slice(0, KEPT_RECORDS));
    }, PAINT_MS);
    return () => {
      stop.abort();
      clearInterval(painting);
    };
  }, [status, webhookId]);
  return { records, state };
}

const distinct = (records: LogRecord[]) => [...new Map(records.map((record) => [record.id, record])).values()];
