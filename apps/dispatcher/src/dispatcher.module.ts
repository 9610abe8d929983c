import { Module } from '@nestjs/common';
import { CatalogModule, VaultModule } from '@postern/catalog';
import { DatabaseModule } from '@postern/database';
import { Destinations } from '@postern/destinations';
import { KafkaModule } from '@postern/kafka';
import { MailModule } from '@postern/mail';
import { FullMailReader, StorageModule } from '@postern/storage';
import { DispatcherConsumer } from './dispatcher.consumer';
import { AttemptSender } from './sending/attempt-sender';
import { BodyRenderer } from './sending/body-renderer';
import { DeliveryRecorder } from './sending/delivery-recorder';
import { Erasures } from './sending/erasures';
import { WebhookStatus } from './sending/webhook-status';

@Module({
  imports: [CatalogModule, VaultModule, DatabaseModule, KafkaModule, MailModule, StorageModule],
  providers: [
    DispatcherConsumer,
    AttemptSender,
    BodyRenderer,
    DeliveryRecorder,
    Destinations,
    Erasures,
    FullMailReader,
    WebhookStatus,
  ],
})
export class DispatcherModule {}
