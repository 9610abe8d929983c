import { Module } from '@nestjs/common';
import { KafkaModule } from '@postern/kafka';
import { RetryConsumer } from './retry.consumer';

@Module({ imports: [KafkaModule], providers: [RetryConsumer] })
export class RetrySchedulerModule {}
