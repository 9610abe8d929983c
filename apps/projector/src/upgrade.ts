import { Injectable } from '@nestjs/common';
import {
  Database,
  DeliveryStore,
  OldHistoryStore,
  OldMailStore,
  type Session,
  type UpgradeStep,
  UpgradeStore,
} from '@postern/database';
import { changeOf, SECOND } from '@postern/domain';
import { itemsOf, Lag, TopicReader } from '@postern/kafka';
import { LOG } from '@postern/messages';
import { logger, paced, sleep } from '@postern/runtime';

/** Brings what release 0.2.0 stored up to date, while deliveries go on. If it is cut short, any projector goes on with it. */
@Injectable()
export class Upgrade {
  private isDone = false;

  constructor(
    private readonly database: Database,
    private readonly steps: UpgradeStore,
    private readonly history: OldHistoryStore,
    private readonly mail: OldMailStore,
    private readonly deliveries: DeliveryStore,
    private readonly lag: Lag,
    private readonly reader: TopicReader,
  ) {}

  async runIfLeft(signal: AbortSignal): Promise<void> {
    this.isDone ||= !(await this.steps.nextStep());
    if (this.isDone) return;
    await this.database.withLock('upgrade', async (session) => {
      let hadRows = false;
      for (let step; !signal.aborted && (step = await this.steps.nextStep(session));) {
        const after = await this.take(step, session, signal);
        if (!after) {
          await this.steps.finish(step, session);
          continue;
        }
        if (!hadRows) logger.info('Upgrading what an earlier release stored. Deliveries go on meanwhile.');
        hadRows = true;
        await this.steps.advance({ ...step, after }, session);
      }
      if (hadRows && !signal.aborted) logger.info('Upgraded what an earlier release stored');
    });
  }

  /** Does the step, or one page of it. Gives where to go on if there may be more. */
  private async take({ step, after }: UpgradeStep, session: Session, signal: AbortSignal) {
    if (step === 'log') await this.foldUnreadLog(signal);
    else if (step === 'space') await this.freeSpace(signal);
    else if (step === 'mail_index') await this.mail.buildIndex(session);
    else if (step === 'mail_search') return paced(() => this.mail.respellPage(after, session), signal);
    else return paced(() => this.history.movePage(step, after), signal);
    return undefined;
  }

  private async freeSpace(signal: AbortSignal): Promise<void> {
    while (!(await this.history.freeSpace()) && (await sleep(20 * SECOND, signal)));
    signal.throwIfAborted();
  }

  /** The projector of 0.2.0 read the public log. What it had not reached is in no other topic. */
  private async foldUnreadLog(signal: AbortSignal): Promise<void> {
    for await (const records of this.reader.read(LOG, await this.lag.unread('postern.projector', LOG))) {
      signal.throwIfAborted();
      await this.deliveries.fold(itemsOf(LOG, records).map((record) => changeOf(record)));
    }
  }
}
