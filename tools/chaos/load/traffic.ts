import { fraction, SECOND } from '@postern/domain';
import { sleep, Tasks } from '@postern/runtime';
import { createTransport } from 'nodemailer';
import { Client, ROUTES } from '../../harness/client';
import type { Ledger, Message, Submission } from '../ledger';
import type { Deployment } from '../system/deployment';
import type { ServiceProcess } from '../../harness/service-process';
import { attachmentOf, type Behaviour, BEHAVIOURS, FLOOD, MAIL, ORDERED, STEADY, TROUBLED } from './behaviours';
import type { Endpoints } from './endpoints';
import { BURST, burstIntervalMs, createFloodingTenant } from './flood';

const TICK_MS = 100;
const MAIL_MS = 400;
const ORDERING_KEYS = ['a', 'b', 'c', 'd'];
const TROUBLED_SHARE = 0.1;
const ANSWER_MS = 15 * SECOND;
const DOMAIN = 'chaos.test';

export async function postEvents(ingest: ServiceProcess, key: string, events: object[]) {
  const client = new Client({ urlOf: (_, path) => ingest.url + path }, { authorization: `Bearer ${key}` }, ANSWER_MS);
  const { status, body } = await client.call('POST', '/v1/events/batch', { events });
  return { status, ids: (body as { event_ids?: string[] }).event_ids };
}

/** Steady mail and events, and another tenant's bursts, sent to each ingest in turn. */
export class Traffic {
  private readonly stopping = new AbortController();
  private readonly tasks = new Tasks((error) => this.ledger.violate('ingest', String(error)));
  private key = '';
  flooding = { id: '', key: '' };
  private turn = 0;

  constructor(
    private readonly deployment: Deployment,
    private readonly ledger: Ledger,
    private readonly seed: number,
  ) {}

  async configure(endpoints: Endpoints): Promise<void> {
    const operator = this.deployment.operator();
    this.key = (await operator.post<{ key: string }>('/v1/api-keys', { name: 'Chaos' })).key;
    this.flooding = await createFloodingTenant(operator, endpoints);
    await operator.post('/v1/domains', { name: DOMAIN });
    for (const behaviour of BEHAVIOURS) {
      const { name, schedule, options } = behaviour;
      const webhook = {
        url: await endpoints.listen(behaviour),
        event_types: [`chaos.${name}`],
        retry_schedule: schedule,
      };
      const { id } = await operator.post('/v1/webhooks', { ...webhook, ...options });
      if (name !== MAIL.name) continue;
      const route = { name, match: { recipient: `*@${DOMAIN}` }, actions: [{ type: 'webhook', webhook_id: id }] };
      await operator.post(ROUTES, route);
    }
  }

  start(rate: number): void {
    const size = Math.ceil((rate * TICK_MS) / SECOND);
    let tick = 0;
    this.repeat(TICK_MS, () => {
      const messages = Array.from({ length: size }, () => this.ledger.add(this.nextBehaviour()));
      this.tasks.add(tick++ % 5 === 0 ? this.publishTwice(messages) : this.publish(messages, false));
    });
    this.repeat(MAIL_MS, () => this.tasks.add(this.mail(this.ledger.add(MAIL))));
    this.repeat(burstIntervalMs(rate), () => this.burst());
    for (const key of ORDERING_KEYS)
      this.repeat(5 * TICK_MS, () => this.publishUntilAcknowledged(this.ledger.add(ORDERED, key)));
  }

  stop(): Promise<void> {
    this.stopping.abort();
    return this.tasks.settle();
  }

  private repeat(ms: number, work: () => unknown): void {
    const loop = async () => {
      while (await sleep(ms, this.stopping.signal)) await work();
    };
    this.tasks.add(loop());
  }

  private nextBehaviour(): Behaviour {
    const draw = (what: string) => fraction(`${this.seed} ${what}`, this.ledger.messages.length);
    const kinds = draw('share') < TROUBLED_SHARE ? TROUBLED : STEADY;
    return kinds[Math.floor(draw('kind') * kinds.length)] as Behaviour;
  }

  /** Bursts also come by themselves, at intervals. */
  startBurst(): void {
    this.tasks.add(this.burst());
  }

  private async burst(): Promise<void> {
    for (let batch = 0; batch < BURST.batches && !this.stopping.signal.aborted; batch++)
      await this.publish(
        Array.from({ length: BURST.events }, () => this.ledger.add(FLOOD)),
        true,
      );
  }

  /** Two calls race with the same idempotency keys. */
  private publishTwice(messages: Message[]): Promise<unknown> {
    return Promise.all([this.publish(messages, true), this.publish(messages, true)]);
  }

  /** Order is that of acceptance, so the next of a key is sent only once this one is acknowledged. */
  private async publishUntilAcknowledged(message: Message): Promise<void> {
    do await this.publish([message], true);
    while (!message.id && (await sleep(5 * TICK_MS, this.stopping.signal)));
  }

  private publish(messages: Message[], keyed: boolean): Promise<void> {
    const isFlood = messages[0]?.behaviour === FLOOD;
    const events = messages.map(({ n, behaviour, orderingKey }) => ({
      event_type: `chaos.${behaviour.name}`,
      data: { n },
      // One key keeps a burst in one partition. Its webhook is not ordered.
      ordering_key: isFlood ? 'flood' : orderingKey,
      idempotency_key: keyed ? `key-${n}` : undefined,
    }));
    return this.submit(messages, async (ingest) => {
      const { status, ids } = await postEvents(ingest, isFlood ? this.flooding.key : this.key, events);
      if (![202, 503].includes(status)) this.ledger.violate('ingest', `HTTP answered ${status}`);
      return ids;
    });
  }

  private mail(message: Message): Promise<void> {
    const { n } = message;
    const attachments = [{ filename: 'data.bin', content: attachmentOf(n) }];
    return this.submit([message], async ({ env }) => {
      const server = { host: '127.0.0.1', port: Number(env.POSTERN_SMTP_PORT), name: 'mx.sender.test' };
      const transport = createTransport({ ...server, ignoreTLS: true, socketTimeout: ANSWER_MS });
      try {
        const mail = { from: `sender${n}@sender.test`, to: `in@${DOMAIN}`, subject: String(n), text: 'Hello' };
        const { response } = await transport.sendMail({ ...mail, attachments });
        return /\b[a-z0-9]{14}\b/.exec(response) ?? [response];
      } catch (error) {
        const { responseCode } = error as { responseCode?: number };
        if (!responseCode) throw error;
        if (responseCode >= 500) this.ledger.violate('ingest', `SMTP answered ${responseCode}`);
        return undefined;
      }
    });
  }

  private async submit(
    messages: Message[],
    send: (ingest: ServiceProcess) => Promise<string[] | undefined>,
  ): Promise<void> {
    const running = this.deployment.of('ingest').filter(({ isRunning }) => isRunning);
    const ingest = running[this.turn++ % running.length];
    if (!ingest) return;
    const from = Date.now();
    let result: Submission['result'] = 'unanswered';
    const ids = await send(ingest).catch(() => null);
    if (ids !== null) result = ids ? 'accepted' : 'refused';
    this.ledger.submissions.push({ from, to: Date.now(), result });
    ids?.forEach((id, index) => {
      const message = messages[index] as Message;
      if ((message.id ??= id) !== id) this.ledger.violate('repeats', `One key gave ${message.id} and ${id}`);
    });
  }
}
