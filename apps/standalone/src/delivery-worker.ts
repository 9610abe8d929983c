// This file runs in the delivery thread. An error that nothing catches ends the thread, and reaches `DeliveryThread`.
import type { INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { bootstrap, currentFaults, Health, Settings, startTracing, tracing } from '@postern/runtime';
import { parentPort } from 'node:worker_threads';
import { register } from 'prom-client';
import { DispatcherModule } from '../../dispatcher/src/dispatcher.module';
import { RetrySchedulerModule } from '../../retry-scheduler/src/retry-scheduler.module';
import { RouterModule } from '../../router/src/router.module';
import type { Command, Report } from './delivery-thread';

const REPORT_MS = 250;
const report = (what: Report) => parentPort?.postMessage(what);
let app: INestApplicationContext | undefined;
let health: Health | undefined;

async function start(settings: Settings): Promise<void> {
  // Faults are reported from the beginning, because one may hold up the start itself.
  setInterval(() => report({ faults: currentFaults(), parts: health?.parts }), REPORT_MS);
  await startTracing('postern');
  const imports = [RouterModule, DispatcherModule, RetrySchedulerModule];
  app = await bootstrap(settings, { imports }, (root, options) => NestFactory.createApplicationContext(root, options));
  health = app.get(Health);
}

async function run(command: Command): Promise<void> {
  if ('start' in command) return start(new Settings(command.start));
  if ('measure' in command) return report({ metrics: await register.getMetricsAsJSON() });
  await app?.close();
  await tracing.spans?.stop();
  process.exit(0);
}

parentPort?.on('message', (command: Command) => void run(command));
