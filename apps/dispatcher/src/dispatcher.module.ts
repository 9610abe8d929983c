import { Module } from '@nestjs/common';
import { CatalogModule, VaultModule } from '@postern/catalog';
import { DatabaseModule } from '@postern/database';
import { KafkaModule } from '@postern/kafka';
import { StorageModule } from '@postern/storage';
import { DispatcherConsumer } from './dispatcher.consumer';
import { Courier } from './sending/courier';
import { Erasures } from './sending/erasures';
import { Journal } from './sending/journal';
import { WebhookStatus } from './sending/webhook-status';

@Module({
  imports: [CatalogModule, VaultModule, DatabaseModule, KafkaModule, StorageModule],
  providers: [DispatcherConsumer, Courier, Erasures, Journal, WebhookStatus],
})
export class DispatcherModule {}
