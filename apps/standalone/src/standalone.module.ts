import { Module } from '@nestjs/common';
import { AdminModule } from '../../admin/src/admin.module';
import { IngestModule } from '../../ingest/src/ingest.module';
import { ProjectorModule } from '../../projector/src/projector.module';

/** The main thread's services. The delivery thread has the others, and about as much work. */
@Module({ imports: [IngestModule, ProjectorModule, AdminModule] })
export class StandaloneModule {}
