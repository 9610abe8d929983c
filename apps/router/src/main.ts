import { runService } from '@postern/api';
import { RouterModule } from './router.module';

runService('router', RouterModule);
