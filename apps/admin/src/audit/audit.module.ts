import { Global, Module } from '@nestjs/common';
import { AuditTrail } from '@postern/api';
import { DatabaseModule } from '@postern/database';
import { Audit } from './audit';
import { AuditController } from './audit.controller';

@Global()
@Module({
  imports: [DatabaseModule],
  controllers: [AuditController],
  providers: [Audit, { provide: AuditTrail, useExisting: Audit }],
  exports: [AuditTrail],
})
export class AuditModule {}
