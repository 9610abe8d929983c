import { runService } from '@postern/api';
import { IngestModule } from './ingest.module';

runService('ingest', IngestModule);
