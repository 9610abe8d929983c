import { runService } from '@postern/api';
import { ProjectorModule } from './projector.module';

runService('projector', ProjectorModule);
