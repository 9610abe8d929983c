import { type DynamicModule, Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { messageOf, SECOND } from '@postern/domain';
import { Health, logger, rest, RuntimeModule, Settings, SetupError } from '@postern/runtime';
import { collectDefaultMetrics } from 'prom-client';
import { createHttpServer } from './http-server';
import { serveOpenApi } from './openapi';
import { OperationsController } from './operations.controller';
import { ProblemFilter } from './problem';

/** Within the 30 seconds that orchestrators allow by default. What is unfinished then is read again. */
const DRAIN_MS = 25 * SECOND;
/** How long an HTTP request under way may take once the service is stopping. */
const HTTP_DRAIN_MS = 8 * SECOND;

@Module({ controllers: [OperationsController] })
class ServiceModule {}

export interface Service {
  health: Health;
  /** Finishes what was begun, or gives up on it after a while. */
  stop(): Promise<void>;
}

export async function startService(module: Type, settings: Settings): Promise<Service> {
  const { host, http_port, log_level } = settings.values;
  logger.level = log_level;
  collectDefaultMetrics({ eventLoopMonitoringPrecision: 100 });
  const root: DynamicModule = { module: ServiceModule, imports: [RuntimeModule.with(settings), module] };
  const app = await NestFactory.create<NestFastifyApplication>(root, createHttpServer(), {
    bodyParser: false,
    abortOnError: false,
    logger: false,
  });
  app.useGlobalFilters(new ProblemFilter());
  serveOpenApi(app);
  await app.init();
  await app.listen({ host, port: http_port, backlog: 4096 }).catch(explainPort('POSTERN_HTTP_PORT'));
  return {
    health: app.get(Health),
    async stop() {
      setTimeout(() => app.getHttpServer().closeAllConnections(), HTTP_DRAIN_MS).unref();
      const late = rest(DRAIN_MS).then(() => logger.warn('Stopped before all work had ended. It will be done again.'));
      await Promise.race([app.close(), late]);
    },
  };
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

/** The whole life of a service's own process. */
export function runService(name: string, module: Type): void {
  const run = async () => {
    const service = await startService(module, new Settings(process.env));
    logger.info({ service: name }, 'Started');
    await new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    await service.stop();
  };
  run().then(
    () => process.exit(0),
    (error: unknown) => {
      logger.fatal({ service: name, err: error instanceof SetupError ? undefined : error }, messageOf(error));
      process.exit(1);
    },
  );
}
