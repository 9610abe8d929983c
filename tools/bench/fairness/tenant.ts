import { MINUTE } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Client } from '../../harness/client';
import { eventually } from '../../harness/until';
import { type Behaviour, marker } from '../receiver';
import type { Rig } from '../rig';
import { overSmtp } from '../senders';
import { range } from '../tenants';

/** Each tenant numbers its events from a multiple of this, so that the receiver can tell whose they are. */
const NUMBERS_EACH = 100_000_000;
const CALLS_AT_ONCE = 8;
const BATCH = { events: 1000, bytes: 1_000_000 };

let created = 0;

interface Sending {
  bytes?: number;
  hasKeys?: boolean;
  type?: string;
}

/** A tenant of the fairness table, with the account of what it is owed and what has arrived. */
export class Tenant {
  readonly latencies: number[] = [];
  /** The times of all its arrivals. */
  readonly arrivals: number[] = [];
  readonly client: Client;
  readonly webhookIds: string[] = [];
  /** How many of its webhooks are owed each event. */
  answering = 0;
  outOfOrder = 0;
  private readonly owed = new Map<number, { sentAt: number; deliveries: number }>();
  private readonly orderedNumbers = new Set<number>();
  private hasOrderedWebhook = false;
  private lastOrdered = -1;
  private next: number;

  constructor(
    private readonly rig: Rig,
    readonly id: string,
    index: number,
  ) {
    this.client = rig.operator.actingOn(id);
    this.next = index * NUMBERS_EACH;
  }

  /** Gives tenants whose arrivals the rig's receiver reports, in place of any earlier ones. */
  static async create(rig: Rig, count: number): Promise<Tenant[]> {
    const tenants = new Map<number, Tenant>();
    while (tenants.size < count) {
      const { id } = await rig.operator.post('/v1/tenants', { name: 'Benchmark' });
      tenants.set(created, new Tenant(rig, id, created++));
    }
    rig.receiver.onArrival = (seq) => tenants.get(Math.floor(seq / NUMBERS_EACH))?.noteArrival(seq);
    return [...tenants.values()];
  }

  get domain(): string {
    return `${this.id}.test`;
  }

  /** Of its first webhook. */
  get webhookPath(): string {
    return `/v1/webhooks/${String(this.webhookIds[0])}`;
  }

  /** The deliveries that endpoints which answer have still to get. */
  get missing(): number {
    return [...this.owed.values()].reduce((sum, { deliveries }) => sum + deliveries, 0);
  }

  async addWebhooks(count: number, behaviour: Behaviour = 'hook', options: object = {}): Promise<void> {
    const webhook = { url: `${this.rig.origins.http}/${behaviour}`, event_types: ['bench.load'], ...options };
    const add = async () => this.webhookIds.push((await this.client.post('/v1/webhooks', webhook)).id);
    const limit = pLimit(CALLS_AT_ONCE);
    await Promise.all(range(count).map(() => limit(add)));
    if (behaviour === 'hook') this.answering += count;
  }

  /** From now on, each batch ends with one more event, for an ordered webhook. Those show whether order is kept. */
  async watchOrder(): Promise<void> {
    await this.client.post('/v1/webhooks', { url: this.rig.origins.http, event_types: ['bench.order'], ordered: true });
    this.hasOrderedWebhook = true;
  }

  async setPaused(paused: boolean): Promise<void> {
    for (const id of this.webhookIds) await this.client.post(`/v1/webhooks/${id}/${paused ? 'pause' : 'resume'}`);
  }

  /** Sends one batch after the other, as fast as they are accepted. */
  async send(count: number, { bytes = 200, hasKeys, type = 'bench.load' }: Sending = {}): Promise<void> {
    const size = Math.max(Math.min(BATCH.events - 1, Math.floor(BATCH.bytes / bytes)), 1);
    for (let left = count; left > 0; left -= size) {
      const events: object[] = range(Math.min(left, size)).map(() => ({
        event_type: type,
        idempotency_key: hasKeys ? randomUUID() : undefined,
        data: this.dataOf(this.answering, bytes),
      }));
      if (this.hasOrderedWebhook) {
        this.orderedNumbers.add(this.next);
        events.push({ event_type: 'bench.order', ordering_key: 'one', data: this.dataOf(1, 0) });
      }
      await this.client.post('/v1/events/batch', { events });
    }
  }

  /** From now on, it gets all mail for its domain. */
  async takeMail(): Promise<void> {
    await this.client.post('/v1/domains', { name: this.domain });
    await this.client.post('/v1/webhooks', { url: this.rig.origins.http, event_types: ['inbound.received'] });
  }

  /** Has one small message sent to it, over SMTP. */
  async sendMail({ from = 'ada@sender.test', to = [`in@${this.domain}`], isOwed = true } = {}): Promise<void> {
    const subject = this.nextMarker(isOwed ? 1 : 0);
    const message = Buffer.from(`From: ${from}\r\nSubject: ${subject}\r\n\r\nHello\r\n`);
    const sender = await overSmtp(Number(this.rig.env.POSTERN_SMTP_PORT), to, () => message, from)();
    const isAccepted = await sender.send(0);
    sender.close();
    if (!isAccepted) throw new Error('A message was refused.');
  }

  /** Makes a call, whose time counts as a latency. */
  async timed(method: string, path: string, body?: object): Promise<void> {
    const start = performance.now();
    await this.client.ok(method, path, body);
    this.latencies.push(performance.now() - start);
  }

  /** Waits until it has all that it is owed, or nothing has come for a minute. */
  async drained(): Promise<void> {
    while (this.owed.size > 0) {
      const before = this.arrivals.length;
      await sleep(100);
      if (!(await eventually(() => this.owed.size === 0 || this.arrivals.length > before, MINUTE))) return;
    }
  }

  private dataOf(deliveries: number, bytes: number): object {
    return { seq: this.nextMarker(deliveries), padding: 'x'.repeat(bytes) };
  }

  private nextMarker(deliveries: number): string {
    const seq = this.next++;
    if (deliveries > 0) this.owed.set(seq, { sentAt: performance.now(), deliveries });
    return marker(seq);
  }

  private noteArrival(seq: number): void {
    const owed = this.owed.get(seq);
    if (!owed) return;
    const now = performance.now();
    this.latencies.push(now - owed.sentAt);
    this.arrivals.push(now);
    if (--owed.deliveries === 0) this.owed.delete(seq);
    if (!this.orderedNumbers.has(seq)) return;
    if (seq < this.lastOrdered) this.outOfOrder++;
    this.lastOrdered = seq;
  }
}
