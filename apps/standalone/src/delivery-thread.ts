import { runThread } from '@postern/runtime';
import { DispatcherModule } from '../../dispatcher/src/dispatcher.module';
import { RetrySchedulerModule } from '../../retry-scheduler/src/retry-scheduler.module';
import { RouterModule } from '../../router/src/router.module';

runThread([RouterModule, DispatcherModule, RetrySchedulerModule]);
