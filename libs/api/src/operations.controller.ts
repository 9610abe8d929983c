import { Controller, Module, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Unavailable } from '@postern/domain';
import { Health, Metrics } from '@postern/runtime';
import type { FastifyReply } from 'fastify';
import { register } from 'prom-client';
import { z } from 'zod';
import { Endpoint } from './endpoint';
import { OperatorAuthenticator } from './operator-authenticator';

@ApiTags('Operations')
@Controller()
export class OperationsController {
  constructor(
    private readonly health: Health,
    private readonly measurements: Metrics,
  ) {}

  @Endpoint('GET', 'healthz', {
    access: 'public',
    summary: 'Whether the process runs',
    answer: z.object({ status: z.literal('ok') }).meta({ title: 'Health' }),
  })
  live() {
    if (this.health.isStuck) throw new Unavailable('A part of this process', 'it is stuck');
    return { status: 'ok' };
  }

  @Endpoint('GET', 'readyz', {
    access: 'public',
    summary: 'Whether its consumers and dependencies are up',
    answer: z.object({ status: z.literal('ok'), failing: z.array(z.string()) }).meta({ title: 'Readiness' }),
  })
  ready(@Res({ passthrough: true }) reply: FastifyReply) {
    const { failing } = this.health;
    if (failing.length > 0) reply.status(503);
    return { status: failing.length > 0 ? 'failing' : 'ok', failing };
  }

  @Endpoint('GET', 'metrics', { access: 'operator', summary: 'Prometheus metrics' })
  metrics(@Res({ passthrough: true }) reply: FastifyReply) {
    reply.type(register.contentType);
    return this.measurements.text();
  }
}

@Module({ controllers: [OperationsController], providers: [OperatorAuthenticator] })
export class OperationsModule {}
