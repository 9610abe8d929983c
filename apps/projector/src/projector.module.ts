import { Module } from '@nestjs/common';
import { CatalogModule } from '@postern/catalog';
import { DatabaseModule } from '@postern/database';
import { KafkaModule } from '@postern/kafka';
import { Projection } from './projection';
import { ProjectorConsumer } from './projector.consumer';

// The catalog's polling is what tells readiness whether Postgres is up.
@Module({ imports: [CatalogModule, DatabaseModule, KafkaModule], providers: [Projection, ProjectorConsumer] })
export class ProjectorModule {}
