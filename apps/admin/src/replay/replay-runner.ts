import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { BacklogStore, classify, DeliveryStore, ReplayJobStore, type ReplayStep, type Round } from '@postern/database';
import { deliveryId, derivedEventId, LastingFault, replayOf, SECOND, Unavailable, type Webhook } from '@postern/domain';
import { startDeliveries, type Writes } from '@postern/messages';
import { paced, repeatEvery, reportFault, sleep, Tasks, warnThrottled } from '@postern/runtime';
import { BackfillSteps } from './backfill/backfill-steps';
import { Originals } from './originals';
import { nextRoundSize, roundAfter, stepSizeOf } from './pacing';
import type { StepContent } from './step-content';
import { StepProducer } from './step-producer';

const IDLE_MS = 500;
const BUSY_MS = 50;
/** A step mostly waits for Kafka, so a job over many webhooks gains from a few at once. */
const STEPS_AT_ONCE = 3;

/**
 * Queues the deliveries of running jobs, a step at a time. A step is counted only once Kafka has it. After a crash in
 * between it is taken again, and gives the same ids.
 */
@Injectable()
export class ReplayRunner implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stopping = new AbortController();
  private running?: Promise<void>;

  constructor(
    private readonly jobs: ReplayJobStore,
    private readonly backlog: BacklogStore,
    private readonly deliveries: DeliveryStore,
    private readonly catalog: Catalog,
    private readonly producer: StepProducer,
    private readonly originals: Originals,
    private readonly backfills: BackfillSteps,
  ) {}

  onApplicationBootstrap(): void {
    this.running = repeatEvery(IDLE_MS, this.stopping.signal, () => this.runWhileBusy());
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async runWhileBusy(): Promise<void> {
    while (await this.jobs.hasStepDueWithin(IDLE_MS)) {
      const workers = new Tasks((error) =>
        reportFault(error instanceof Unavailable ? error : new Unavailable('Bulk replay', error)),
      );
      for (let count = 0; count < STEPS_AT_ONCE; count++) workers.add(this.work(workers));
      await workers.settle();
      if (!(await sleep(BUSY_MS, this.stopping.signal))) return;
    }
  }

  /** A worker rests for as long as its step took, or twice that while other workers have steps too. */
  private async work(workers: Tasks): Promise<void> {
    const { signal } = this.stopping;
    const takeDueStep = () => this.jobs.withDueStep((step) => this.takeOrPostpone(step));
    const restMs = (workedMs: number, wasDue: boolean) =>
      wasDue ? Math.min(workedMs * (workers.size > 1 ? 2 : 1), IDLE_MS) : 0;
    while (!signal.aborted && (await paced(takeDueStep, signal, restMs)));
  }

  /** A step that fails goes to the back of the queue, so that it holds up no other. */
  private async takeOrPostpone(step: ReplayStep): Promise<void> {
    try {
      await this.take(step);
    } catch (error) {
      const fault = classify(error);
      if (fault instanceof LastingFault) reportFault(fault);
      else
        warnThrottled(
          error instanceof Unavailable ? error.message : `A step of a bulk replay failed: ${String(error)}`,
        );
      await step.rollBack();
      await step.postpone();
    }
  }

  /** The round that is under way, or a new one. It gives nothing while the job must wait for the endpoint. */
  private async roundOf({ progress, session }: ReplayStep, webhook: Webhook): Promise<Round | undefined> {
    if (await this.backlog.hasOverdueRows(webhook.id, Date.now() - SECOND, session)) return undefined;
    if (progress.round_left > 0) return progress;
    const { tenant_id, tail, round_size, age_ms } = progress;
    const tookMs = await this.deliveries.timesUntilTried(tenant_id, tail, session);
    const size = nextRoundSize(webhook, { size: round_size, ageMs: age_ms, watched: tail.length, tookMs });
    return size > 0 ? { round_size: size, round_left: size, tail: [] } : undefined;
  }

  private async take(step: ReplayStep): Promise<void> {
    const { kind, webhook_id, total, position } = step.progress;
    const webhook = await this.catalog.find(
      () => this.catalog.webhooks.get(webhook_id),
      ({ tenant_id }) => tenant_id,
    );
    if (!webhook) return step.advance({ queued: 0, skipped: total - position });
    if (kind === 'backfill' && total === 0) return this.backfills.select(step, webhook);
    const round = await this.roundOf(step, webhook);
    if (!round) return step.postpone();

    const size = stepSizeOf(step.progress, round);
    const content = await (kind === 'backfill'
      ? this.backfills.next(step, webhook, size)
      : this.nextReplays(step, size));
    const writes: Writes = new Set();
    for (const event of content.events)
      startDeliveries(this.producer, event, [webhook_id], this.catalog.version, writes);
    await Promise.all(writes);
    const queued = content.events.length + content.sentBeforeCrash;
    const deliveryIds = content.events.map(({ id }) => deliveryId(id, webhook_id));
    const rest = roundAfter(round, size, content.size, deliveryIds);
    await step.advance({ queued, skipped: content.size - queued }, rest);
  }

  private async nextReplays(step: ReplayStep, size: number): Promise<StepContent> {
    const { job_id, tenant_id } = step.progress;
    const selected = await step.next(size);
    const eventIdOf = (id: string) => derivedEventId('replay', job_id, id);
    // This job's own replay is queued again after a crash, since Kafka may have its log record alone.
    const wanted = selected.filter(
      ({ id, is_finished, delivered_as, under_way_as }) =>
        is_finished && delivered_as.length === 0 && under_way_as.every((eventId) => eventId === eventIdOf(id)),
    );
    const sentBeforeCrash = selected.filter(({ id, delivered_as }) => delivered_as.includes(eventIdOf(id))).length;
    const originals = await this.originals.toReplay(tenant_id, wanted, step.session);
    await this.catalog.demandFresh();

    const events = wanted.flatMap(({ id }, index) => {
      const original = originals[index];
      return original ? replayOf(original, eventIdOf(id), Date.now()) : [];
    });
    return { events, sentBeforeCrash, size: selected.length };
  }
}
