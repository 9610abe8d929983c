import { Module } from '@nestjs/common';
import { Cluster } from './cluster';
import { PatientOutbox, PromptOutbox } from './producing/outbox';

const providers = [Cluster, PatientOutbox, PromptOutbox];

@Module({ providers, exports: providers })
export class KafkaModule {}
