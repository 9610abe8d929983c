import { Global, Module } from '@nestjs/common';
import { AuditTrail } from '@postern/api';
import { AdminDatabaseModule } from '@postern/database';
import { Audit } from './audit';
import { AuditController } from './audit.controller';
import { ChangeLimit } from './change-limit';

@Global()
@Module({
  imports: [AdminDatabaseModule],
  controllers: [AuditController],
  providers: [Audit, ChangeLimit, { provide: AuditTrail, useExisting: Audit }],
  exports: [AuditTrail],
})
export class AuditModule {}
