import type { Server, ServerOptions } from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { type INestApplication, Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { MicroserviceOptions } from '@nestjs/microservices';
import { Authenticator, type Microservice } from '@postern/api';
import { MAX_BATCH_BYTES, MINUTE, SECOND } from '@postern/domain';
import { Health, onEachTick, Settings } from '@postern/runtime';
import { HealthImplementation } from 'grpc-health-check';
import { dirname } from 'node:path';
import { CallGuard } from './call-guard';
import { GrpcConnections } from './connections';
import { DecodingServer } from './decoding';
import { describedServices, servedServices } from './definition';
import { declaredRpcs } from './rpc';
import { Transport } from './transport';

const LIMITS: ServerOptions = {
  'grpc.max_receive_message_length': MAX_BATCH_BYTES,
  'grpc.max_concurrent_streams': 1000,
  // Pings find peers that are gone or never spoke, and keep proxies from dropping a quiet stream.
  'grpc.keepalive_time_ms': 30 * SECOND,
  'grpc.keepalive_timeout_ms': 20 * SECOND,
  'grpc.max_connection_idle_ms': 5 * MINUTE,
  'grpc.enable_channelz': 0,
};

/** Serves the RPCs that this process declares, with health and reflection. */
@Injectable()
export class GrpcListener implements Microservice, OnModuleDestroy {
  private readonly guard: CallGuard;
  private readonly server: Server;
  private readonly services = [...new Set([...declaredRpcs.keys()].map((path) => dirname(path).slice(1)))];
  private readonly statuses = new HealthImplementation();
  private isServing?: boolean;
  private transport?: Transport;

  constructor(
    private readonly settings: Settings,
    private readonly health: Health,
    authenticator: Authenticator,
  ) {
    const connections = new GrpcConnections();
    this.guard = new CallGuard(authenticator, settings.values.request_stall_seconds, connections);
    this.server = new DecodingServer({ ...LIMITS, interceptors: [this.guard.intercept] });
    connections.watch(this.server);
  }

  async serve(app: INestApplication): Promise<void> {
    const services = [...this.services, 'grpc.health.v1.Health'];
    new ReflectionService(describedServices(), { services }).addToServer(this.server);
    this.statuses.addToServer(this.server);
    this.followHealth();
    onEachTick(() => this.followHealth());
    this.transport = new Transport(this.server, this.settings, servedServices());
    await app.connectMicroservice<MicroserviceOptions>({ strategy: this.transport }).listen();
  }

  /** Nest closes the transport only after HTTP has drained. Starting now lets the two drain together. */
  onModuleDestroy(): void {
    this.guard.endStreams();
    void this.transport?.close();
  }

  private followHealth(): void {
    const isServing = this.health.failing.length === 0;
    if (isServing === this.isServing) return;
    this.isServing = isServing;
    for (const name of ['', ...this.services]) this.statuses.setStatus(name, isServing ? 'SERVING' : 'NOT_SERVING');
  }
}
