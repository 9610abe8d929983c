import { Module } from '@nestjs/common';
import { FullMailReader } from '@postern/storage';
import { DependenciesModule } from '../dependencies.module';
import { Originals } from '../replay/originals';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { Approvals } from './approvals';
import { ApprovalsController } from './approvals.controller';
import { Deliveries } from './deliveries';
import { DeliveriesController } from './deliveries.controller';
import { GuardedDeliveries } from './guarded-deliveries';
import { HeldBackTenants } from './held-back-tenants';
import { LiveLog } from './live-log';
import { MailNotices } from './mail-notices';
import { Payloads } from './payloads';
import { StreamController } from './stream.controller';

@Module({
  imports: [DependenciesModule, WebhooksModule],
  controllers: [DeliveriesController, ApprovalsController, StreamController],
  providers: [
    Deliveries,
    HeldBackTenants,
    GuardedDeliveries,
    Approvals,
    Payloads,
    FullMailReader,
    LiveLog,
    MailNotices,
    Originals,
  ],
  exports: [Deliveries, LiveLog, MailNotices, Originals],
})
export class DeliveriesModule {}
