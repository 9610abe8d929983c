import { runService } from '@postern/api';
import { RetrySchedulerModule } from './retry-scheduler.module';

runService('retry-scheduler', RetrySchedulerModule);
