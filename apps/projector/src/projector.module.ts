import { Module } from '@nestjs/common';
import { CatalogModule } from '@postern/catalog';
import { DatabaseModule } from '@postern/database';
import { KafkaModule, ReadingModule } from '@postern/kafka';
import { StorageModule } from '@postern/storage';
import { BackgroundJobs } from './background-jobs';
import { Cancellations } from './cancellations';
import { ProjectorConsumer } from './projector.consumer';
import { Rebuilder } from './rebuild/rebuilder';
import { MailExpiry } from './retention/mail-expiry';
import { Retention } from './retention/retention';
import { Upgrade } from './upgrade';

// The catalog's polling is what tells readiness whether Postgres is up.
@Module({
  imports: [CatalogModule, DatabaseModule, KafkaModule, ReadingModule, StorageModule],
  providers: [ProjectorConsumer, BackgroundJobs, Cancellations, Rebuilder, Retention, MailExpiry, Upgrade],
})
export class ProjectorModule {}
