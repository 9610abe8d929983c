import { Injectable } from '@nestjs/common';
import { type Tier, TIER_NAMES } from '@postern/domain';
import { READERS, RETRIES, type Topic } from '@postern/messages';
import { asUnavailable, Cluster } from '../cluster';
import { offsetFor, splitCheckpoint } from '../consuming/held-back';
import { sizeOf, type Span, TopicReader } from './topic-reader';

/** How far Postern's own consumers are behind, in records. */
@Injectable()
export class Lag {
  constructor(
    private readonly cluster: Cluster,
    private readonly reader: TopicReader,
  ) {}

  consumers(): Promise<{ group: string; topic: string; lag: number }[]> {
    const { names } = this.cluster;
    return Promise.all(
      READERS.map(async ([group, topic]) => ({
        group: names.group(group),
        topic: names.topic(topic),
        lag: await this.behind(group, topic),
      })),
    );
  }

  /** The tenants that consumers are reading past, and by how many records. Their commits say so. */
  async heldBack(): Promise<{ tenant_id: string; group: string; topic: string; lag: number }[]> {
    const { names } = this.cluster;
    const lists = READERS.filter(([, topic]) => 'tenantOf' in topic).map(async ([group, topic]) => {
      const lags = new Map<string, number>();
      for (const { offset, metadata } of await this.commitsOf(group, topic)) {
        const { others, heldBack } = splitCheckpoint({ offset: Number(offset), metadata: metadata ?? '' });
        for (const [tenantId, own] of heldBack)
          lags.set(tenantId, (lags.get(tenantId) ?? 0) + Math.max(others.offset - own.offset, 0));
      }
      return [...lags].map(([tenant_id, lag]) => ({
        tenant_id,
        group: names.group(group),
        topic: names.topic(topic),
        lag,
      }));
    });
    return (await Promise.all(lists)).flat().filter(({ lag }) => lag > 0);
  }

  tiers(): Promise<{ tier: Tier; waiting: number }[]> {
    return Promise.all(
      TIER_NAMES.map(async (tier) => ({ tier, waiting: await this.behind('postern.retry-scheduler', RETRIES[tier]) })),
    );
  }

  /**
   * Notes where the topics end now. The function that it gives says whether their consumers have got that far. Where a
   * tenant is named, others that are held back do not count.
   */
  async mark(topics: Topic<unknown>[], tenantId?: string): Promise<() => Promise<boolean>> {
    const marks = await Promise.all(
      READERS.filter(([, topic]) => topics.includes(topic)).map(async ([group, topic]) => {
        const spans = await this.reader.spans(topic);
        return () => this.behind(group, topic, spans, tenantId);
      }),
    );
    return async () => (await Promise.all(marks.map((behind) => behind()))).every((records) => records === 0);
  }

  /** The records of a topic that the group has not committed. */
  async unread(group: string, topic: Topic<unknown>, upTo?: Span[], tenantId?: string): Promise<Span[]> {
    const spans = upTo ?? (await this.reader.spans(topic));
    if (sizeOf(spans) === 0) return [];
    const commits = await this.commitsOf(group, topic);
    const committed = new Map(
      commits.map(({ partition, offset, metadata }) => [
        partition,
        offsetFor({ offset: Number(offset), metadata: metadata ?? '' }, tenantId),
      ]),
    );
    return spans.map((span) => ({ ...span, from: Math.max(span.from, committed.get(span.partition) ?? 0) }));
  }

  private async behind(group: string, topic: Topic<unknown>, upTo?: Span[], tenantId?: string): Promise<number> {
    return sizeOf(await this.unread(group, topic, upTo, tenantId));
  }

  private async commitsOf(group: string, topic: Topic<unknown>) {
    const { admin, names } = this.cluster;
    const [commits] = await admin
      .fetchOffsets({ groupId: names.group(group), topics: [names.topic(topic)] })
      .catch(asUnavailable);
    return commits?.partitions ?? [];
  }
}
