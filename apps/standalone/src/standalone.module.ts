import { Module } from '@nestjs/common';
import { AdminModule } from '../../admin/src/admin.module';
import { DispatcherModule } from '../../dispatcher/src/dispatcher.module';
import { IngestModule } from '../../ingest/src/ingest.module';
import { ProjectorModule } from '../../projector/src/projector.module';
import { RetrySchedulerModule } from '../../retry-scheduler/src/retry-scheduler.module';
import { RouterModule } from '../../router/src/router.module';

/** Every service in one process. They still speak to each other through Kafka alone. */
@Module({ imports: [IngestModule, RouterModule, DispatcherModule, RetrySchedulerModule, ProjectorModule, AdminModule] })
export class StandaloneModule {}
