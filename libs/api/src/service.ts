import type { DynamicModule, Provider, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { messageOf, SECOND } from '@postern/domain';
import {
  bootstrap,
  Health,
  logger,
  Settings,
  SetupError,
  sleep,
  startTracing,
  tracing,
  VERSION,
} from '@postern/runtime';
import { collectDefaultMetrics, Gauge } from 'prom-client';
import { serveDirectRoutes } from './direct-routes';
import { tuneGarbageCollector } from './garbage-collector';
import { createHttpServer } from './http-server';
import { serveMicroservice } from './microservice';
import { serveOpenApi } from './openapi';
import { OperationsModule } from './operations.controller';
import { ProblemFilter } from './problem';
import { answerWhileStarting } from './starting';

/** Orchestrators allow 30 seconds by default. Work that is unfinished by then is read again after the restart. */
const DRAIN_MS = 25 * SECOND;
/** How long an HTTP request under way may take once the service is stopping. */
const HTTP_DRAIN_MS = 8 * SECOND;

export interface Service {
  health: Health;
  /** Finishes what was begun, or gives up on it after a while. */
  stop(): Promise<void>;
}

/** Starts a module behind the HTTP port. The `providers` are passed on to `bootstrap`. */
export async function startService(
  module: Type | DynamicModule,
  settings: Settings,
  providers?: Provider[],
): Promise<Service> {
  const { host, http_port, request_stall_seconds } = settings.values;
  tuneGarbageCollector();
  const server = createHttpServer(request_stall_seconds);
  const app = await bootstrap(settings, { imports: [OperationsModule, module], providers }, (root, options) =>
    NestFactory.create<NestFastifyApplication>(root, server, { ...options, bodyParser: false }),
  );
  for (const warning of settings.warnings) logger.warn(warning);
  app.useGlobalFilters(new ProblemFilter());
  serveDirectRoutes(app);
  serveOpenApi(app);
  const health = app.get(Health);
  measure(health);

  const release = await answerWhileStarting(host, http_port, request_stall_seconds).catch(
    explainPort('POSTERN_HTTP_PORT'),
  );
  await app.init().then(serveMicroservice).finally(release);
  await app.listen({ host, port: http_port, backlog: 4096 }).catch(explainPort('POSTERN_HTTP_PORT'));
  return {
    health,
    async stop() {
      health.watch('stopping', () => false);
      setTimeout(() => app.getHttpServer().closeAllConnections(), HTTP_DRAIN_MS).unref();
      const late = sleep(DRAIN_MS).then(() => logger.warn('Stopped before all had ended: some work will repeat'));
      await Promise.race([app.close(), late]);
      await tracing.spans?.stop();
    },
  };
}

function measure(health: Health): void {
  collectDefaultMetrics({ eventLoopMonitoringPrecision: 100 });
  new Gauge({
    name: 'postern_up',
    help: 'Whether a dependency or a consumer of this process is up.',
    labelNames: ['part'],
    collect() {
      for (const [part, isUp] of health.parts) this.set({ part }, Number(isUp));
      this.set({ part: 'work' }, Number(health.faults.length === 0));
    },
  });
}

export function explainPort(variable: string): (error: unknown) => never {
  return (error) => {
    const fix =
      (error as NodeJS.ErrnoException).syscall === 'listen'
        ? `. Free the port, or choose another with ${variable}.`
        : '';
    throw new SetupError(messageOf(error) + fix);
  };
}

/** Runs a service as this process, until a signal stops it. */
export function runService(name: string, module: Type): void {
  const fail = (error: unknown) => {
    logger.fatal({ err: error instanceof SetupError ? undefined : error }, messageOf(error));
    process.exit(1);
  };
  const run = async () => {
    const stopped = new Promise<undefined>((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => resolve(undefined));
    });
    await startTracing(`postern-${name}`);
    const service = await Promise.race([startService(module, new Settings(process.env)), stopped]);
    if (service) logger.info({ version: VERSION }, 'Started');
    await stopped;
    await service?.stop();
    logger.info('Stopped');
  };
  logger.setBindings({ service: name });
  // Node would print these as plain text, and an error with all its fields, such as a query's parameters.
  process.removeAllListeners('warning').on('warning', ({ message }) => logger.warn(message));
  process.on('uncaughtException', fail);
  run().then(() => process.exit(0), fail);
}
