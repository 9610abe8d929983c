import { Module } from '@nestjs/common';
import { DependenciesModule } from '../dependencies.module';
import { PollBatches } from './poll-batches';
import { Polling } from './polling';
import { PollingController } from './polling.controller';

@Module({ imports: [DependenciesModule], controllers: [PollingController], providers: [Polling, PollBatches] })
export class PollingModule {}
