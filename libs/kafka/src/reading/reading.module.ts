import { Module } from '@nestjs/common';
import { KafkaModule } from '../kafka.module';
import { DeadLetterTopic } from './dead-letter-topic';
import { Lag } from './lag';
import { TopicReader } from './topic-reader';

const providers = [TopicReader, Lag, DeadLetterTopic];

@Module({ imports: [KafkaModule], providers, exports: providers })
export class ReadingModule {}
