import { Module } from '@nestjs/common';
import { DeliveriesModule } from '../deliveries/deliveries.module';
import { DependenciesModule } from '../dependencies.module';
import { EmailsModule } from '../emails/emails.module';
import { EventTypesModule } from '../event-types/event-types.module';
import { BackfillMail } from './backfill/backfill-mail';
import { BackfillSteps } from './backfill/backfill-steps';
import { BackfillController } from './backfill/backfill.controller';
import { ProjectionProgress } from './backfill/projection-progress';
import { ReplayJobs } from './replay-jobs';
import { ReplayJobsController } from './replay-jobs.controller';
import { ReplayRunner } from './replay-runner';
import { Replays } from './replays';
import { ReplaysController } from './replays.controller';
import { StepProducer } from './step-producer';

@Module({
  imports: [DependenciesModule, EmailsModule, EventTypesModule, DeliveriesModule],
  controllers: [ReplaysController, ReplayJobsController, BackfillController],
  providers: [Replays, ReplayJobs, ReplayRunner, StepProducer, BackfillSteps, BackfillMail, ProjectionProgress],
  exports: [Replays, ReplayJobs],
})
export class ReplayModule {}
