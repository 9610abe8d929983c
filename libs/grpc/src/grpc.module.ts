import { Module } from '@nestjs/common';
import { GateModule, Microservice } from '@postern/api';
import { GrpcListener } from './listener';

/** Opens the gRPC port. Modules of one process that import it share that port. */
@Module({ imports: [GateModule], providers: [{ provide: Microservice, useClass: GrpcListener }] })
export class GrpcModule {}
