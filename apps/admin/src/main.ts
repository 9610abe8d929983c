import { runService } from '@postern/api';
import { AdminModule } from './admin.module';

runService('admin', AdminModule);
