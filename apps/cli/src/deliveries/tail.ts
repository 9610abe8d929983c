import { ApiError, type LogRecord } from '@postern/sdk';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../connection';
import { clockOf, note, report } from '../terminal/output';
import { untilStopped } from '../terminal/stopping';
import type { FilterOptions } from './filter';

const RECONNECT_MS = 1000;

function lineOf(record: LogRecord): string {
  const { at, type, delivery_id, event_type, attempt, status_code, duration_ms, error, reason, next_attempt_at } =
    record;
  return [
    clockOf(at),
    type.replace('delivery.', '').padEnd('attempt_failed'.length),
    delivery_id,
    event_type,
    attempt && `attempt ${attempt}`,
    error ?? status_code ?? reason,
    duration_ms !== undefined && `${duration_ms} ms`,
    next_attempt_at && `next at ${clockOf(next_attempt_at)}`,
  ]
    .filter(Boolean)
    .join('  ');
}

export async function tail(options: FilterOptions): Promise<void> {
  const { client } = connect(options);
  const signal = untilStopped();
  const isStopped = () => signal.aborted;
  const query = { webhook_id: options.webhook, status: options.status };
  let state: 'new' | 'open' | 'lost' = 'new';
  while (!isStopped()) {
    try {
      const { body } = await client.open('GET /v1/deliveries/stream', { query, signal });
      note(state === 'new' ? 'Following the log. Ctrl-C stops.' : 'Following the log again.');
      state = 'open';
      for await (const line of createInterface(Readable.from(body ?? []))) {
        if (!line.startsWith('data:')) continue;
        const record = JSON.parse(line.slice('data:'.length)) as LogRecord;
        report(options, record, lineOf(record));
      }
    } catch (error) {
      if (!isStopped() && (state === 'new' || (error instanceof ApiError && error.status < 500))) throw error;
    }
    if (isStopped()) return;
    if (state === 'open') note('The connection was lost. `postern deliveries` shows what happens until it is back.');
    state = 'lost';
    await sleep(RECONNECT_MS);
  }
}
