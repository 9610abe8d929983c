import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { Cluster } from './cluster';
import { RetryingProducer, DeadlineProducer } from './producing/producer';

const providers = [Cluster, RetryingProducer, DeadlineProducer];

@Module({ providers, exports: providers })
export class KafkaModule implements OnApplicationShutdown {
  constructor(private readonly cluster: Cluster) {}

  /** Nest calls this after the providers' own hooks, so the producers have written all that they held. */
  onApplicationShutdown(): void {
    this.cluster.close();
  }
}
