import { Module } from '@nestjs/common';
import { GateModule } from '@postern/api';
import { CatalogModule, VaultModule } from '@postern/catalog';
import { DatabaseModule } from '@postern/database';
import { KafkaModule } from '@postern/kafka';
import { StorageModule } from '@postern/storage';
import { ConsoleModule } from './console/console.module';
import { Approvals } from './deliveries/approvals';
import { ApprovalsController } from './deliveries/approvals.controller';
import { Deliveries } from './deliveries/deliveries';
import { DeliveriesController } from './deliveries/deliveries.controller';
import { Domains } from './domains/domains';
import { DomainsController } from './domains/domains.controller';
import { DownloadsController } from './downloads/downloads.controller';
import { Emails } from './emails/emails';
import { EmailsController } from './emails/emails.controller';
import { ApiKeys } from './keys/api-keys';
import { ApiKeysController } from './keys/api-keys.controller';
import { Replays } from './replay/replays';
import { DryRun } from './routes/dry-run';
import { Routes } from './routes/routes';
import { RoutesController } from './routes/routes.controller';
import { Tenants } from './tenants/tenants';
import { TenantsController } from './tenants/tenants.controller';
import { Webhooks } from './webhooks/webhooks';
import { WebhooksController } from './webhooks/webhooks.controller';

@Module({
  imports: [GateModule, CatalogModule, VaultModule, DatabaseModule, KafkaModule, StorageModule, ConsoleModule],
  controllers: [
    TenantsController,
    ApiKeysController,
    DomainsController,
    WebhooksController,
    RoutesController,
    EmailsController,
    DeliveriesController,
    ApprovalsController,
    DownloadsController,
  ],
  providers: [Tenants, ApiKeys, Domains, Webhooks, Routes, DryRun, Emails, Deliveries, Approvals, Replays],
})
export class AdminModule {}
