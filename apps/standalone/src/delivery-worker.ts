// This file runs in the delivery thread. An error that nothing catches ends the thread, and reaches `DeliveryThread`.
import type { INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { SECOND } from '@postern/domain';
import { bootstrap, currentFaults, Health, onEachTick, Settings, startTracing, tracing } from '@postern/runtime';
import { parentPort } from 'node:worker_threads';
import { register } from 'prom-client';
import { DispatcherModule } from '../../dispatcher/src/dispatcher.module';
import { RetrySchedulerModule } from '../../retry-scheduler/src/retry-scheduler.module';
import { RouterModule } from '../../router/src/router.module';
import type { Command, Report } from './delivery-thread';

/** Each report wakes the main thread, so one that says nothing new is sent only this often. */
const REPEAT_MS = 2 * SECOND;
const report = (what: Report) => parentPort?.postMessage(what);
let app: INestApplicationContext | undefined;
let health: Health | undefined;
let last = { text: '', at: 0 };

function reportHealth(): void {
  const state = { faults: currentFaults(), parts: health?.parts };
  const text = JSON.stringify(state);
  if (text === last.text && performance.now() - last.at < REPEAT_MS) return;
  last = { text, at: performance.now() };
  report(state);
}

async function start(settings: Settings): Promise<void> {
  // Faults are reported from the beginning, because one may hold up the start itself.
  onEachTick(reportHealth);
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
