import { runService } from '@postern/api';
import { DispatcherModule } from './dispatcher.module';

runService('dispatcher', DispatcherModule);
