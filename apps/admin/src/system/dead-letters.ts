import { Injectable } from '@nestjs/common';
import { Database, DeadLetterStore } from '@postern/database';
import { cancelledRecord, Refusal } from '@postern/domain';
import {
  DeadLetterTopic,
  itemsFrom,
  originOf,
  DeadlineProducer,
  sizeOf,
  type Span,
  type StoredRecord,
  TopicReader,
} from '@postern/kafka';
import { DEAD_LETTERS, DELIVERIES, writeToLog } from '@postern/messages';
import type { Page } from '../resources/paging';
import { notFound } from '../resources/resource';
import type { DeadLetterChoice, DeadLetterQuery, DeadLetterView } from './dead-letter-schemas';

const PREVIEW_BYTES = 1000;

const idOf = ({ partition, offset }: Pick<StoredRecord, 'partition' | 'offset'>) => `${partition}_${offset}`;

/** A partition's records, and the offsets among them that no longer wait. */
interface LetterRange extends Span {
  settled: Set<number>;
}

/** The records that no consumer could handle. They stay in Kafka until the operator re-drives or discards them. */
@Injectable()
export class DeadLetters {
  constructor(
    private readonly database: Database,
    private readonly store: DeadLetterStore,
    private readonly reader: TopicReader,
    private readonly topic: DeadLetterTopic,
    private readonly producer: DeadlineProducer,
  ) {}

  async count(): Promise<number> {
    return (await this.ranges()).reduce((sum, range) => sum + sizeOf([range]) - range.settled.size, 0);
  }

  /** Reads back from the end of each partition, so a page costs the same however many wait. */
  async list({ cursor, limit }: DeadLetterQuery): Promise<Page<DeadLetterView>> {
    const ranges = await this.ranges();
    const found = ranges.map((): [offset: number, DeadLetterView][] => []);
    for (const range of ranges) {
      let from = (range.to = Math.min(range.to, cursor?.[range.partition] ?? Infinity));
      for (let wanted = limit + 1; wanted > 0 && from > range.from;) if (!range.settled.has(--from)) wanted--;
      range.from = from;
    }
    for await (const letters of this.waiting(ranges)) {
      for (const letter of letters) found[letter.partition]?.push([letter.offset, viewOf(letter)]);
    }

    const data: DeadLetterView[] = [];
    const timeOf = ({ partition }: LetterRange) => found[partition]?.at(-1)?.[1].at.getTime() ?? -Infinity;
    while (data.length < limit) {
      const range = ranges.reduce((a, b) => (timeOf(b) > timeOf(a) ? b : a));
      const newest = found[range.partition]?.pop();
      if (!newest) break;
      range.to = newest[0];
      data.push(newest[1]);
    }
    return { data, next_cursor: found.some((rest) => rest.length > 0) ? ranges.map(({ to }) => to).join('_') : null };
  }

  async get(id: string): Promise<DeadLetterView & { text: string }> {
    for await (const [letter] of this.waiting(await this.ranges(), /^\d+_\d+$/.test(id) ? [id] : [])) {
      if (letter) return { ...viewOf(letter), text: letter.value.toString() };
    }
    throw notFound('dead letter', id);
  }

  /** One that fails again comes back with a new id. */
  redrive(choice: DeadLetterChoice): Promise<{ count: number }> {
    return this.settle(choice, async (letters) => {
      const returnable = letters.filter(originOf);
      await this.topic.sendBack(returnable);
      return returnable;
    });
  }

  /** A delivery that is discarded would otherwise show as unfinished for ever. */
  discard(choice: DeadLetterChoice): Promise<{ count: number }> {
    return this.settle(choice, async (letters) => {
      const deliveries = itemsFrom(DELIVERIES, letters);
      await Promise.all(
        deliveries.map((item) => writeToLog(this.producer, cancelledRecord(item, 'cancelled', Date.now()), item)),
      );
      return letters;
    });
  }

  private async settle({ ids, until }: DeadLetterChoice, act: (letters: StoredRecord[]) => Promise<StoredRecord[]>) {
    const result = await this.database.withLock('dead-letters', async (session) => {
      let count = 0;
      for await (const letters of this.waiting(await this.ranges(), ids)) {
        const done = await act(letters.filter(({ timestamp }) => !until || timestamp <= until.getTime()));
        await this.store.settle(done, session);
        count += done.length;
      }
      await this.trim();
      return { count };
    });
    if (!result) throw new Refusal('conflict', 'Another re-drive or discard is under way. Send this one after it.');
    return result;
  }

  private async *waiting(ranges: LetterRange[], ids?: string[]): AsyncGenerator<StoredRecord[]> {
    const chosen = ids && new Set(ids);
    for (const range of ids ? ranges : []) {
      const offsets = ids?.filter((id) => parseInt(id) === range.partition).map((id) => Number(id.split('_')[1])) ?? [];
      range.from = Math.max(range.from, Math.min(...offsets));
      range.to = Math.min(range.to, Math.max(...offsets) + 1);
    }
    for await (const records of this.reader.read(DEAD_LETTERS, ranges)) {
      const letters = records.filter(
        (record) => !ranges[record.partition]?.settled.has(record.offset) && chosen?.has(idOf(record)) !== false,
      );
      if (letters.length > 0) yield letters;
    }
  }

  private async trim(): Promise<void> {
    for (const { partition, from, settled } of await this.ranges()) {
      let first = from;
      while (settled.has(first)) first++;
      if (first > from) await this.topic.deleteBefore(partition, first);
      await this.store.deleteBefore(partition, first);
    }
  }

  private async ranges(): Promise<LetterRange[]> {
    const rows = await this.store.settledOffsets();
    return (await this.reader.spans(DEAD_LETTERS)).map((span) => {
      const offsets = rows.find(({ partition }) => partition === span.partition)?.offsets ?? [];
      return { ...span, settled: new Set(offsets.filter((offset) => offset >= span.from && offset < span.to)) };
    });
  }
}

function viewOf(letter: StoredRecord): DeadLetterView {
  const { headers, timestamp, value } = letter;
  return {
    id: idOf(letter),
    topic: headers.topic ?? '',
    cause: headers.cause ?? '',
    at: new Date(timestamp),
    size_bytes: value.length,
    preview: value.toString('utf8', 0, PREVIEW_BYTES),
  };
}
