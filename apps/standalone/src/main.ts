import { type Service, startService } from '@postern/api';
import { messageOf } from '@postern/domain';
import { stopSignal } from '@postern/process';
import { Health, Metrics, Settings, sleep, startTracing } from '@postern/runtime';
import { homeOf, startStack } from '@postern/stack';
import { once } from 'node:events';
import { bannerOf } from './banner';
import { HealthOfBothThreads, metricsOfBothThreads } from './both-threads';
import { DeliveryThread } from './delivery-thread';
import { StandaloneModule } from './standalone.module';

async function run(): Promise<void> {
  const signal = stopSignal();
  const signalled = once(signal, 'abort');
  await startTracing('postern');
  const thread = new DeliveryThread();
  const stack = await startStack({ env: process.env, progress: (line) => console.error(line), signal });
  let service: Service | undefined;
  try {
    const env = { ...process.env, ...stack.env };
    const settings = new Settings(env);
    console.error('Starting the services');
    const stopped = Promise.race([signalled, thread.ended]).then(() => undefined);
    const module = { module: StandaloneModule, providers: [{ provide: DeliveryThread, useValue: thread }] };
    await thread.online;
    const starting = startService(module, settings, [
      { provide: Health, useValue: new HealthOfBothThreads(thread) },
      { provide: Metrics, useValue: metricsOfBothThreads(thread) },
    ]);
    service = await Promise.race([starting, stopped]);
    // Deliveries start last, since a receiver may call the API as soon as it gets a webhook.
    if (service) thread.send({ start: env });
    while (service?.health.failing.length && (await Promise.race([sleep(50), stopped])));
    if (!signal.aborted) console.log(bannerOf(settings, homeOf(process.env)));
    await stopped;
    console.error('Stopping, once what is under way has ended');
  } finally {
    await service?.stop();
    await stack.stop();
  }
}

run().then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(`Postern stopped: ${messageOf(error)}`);
    process.exit(1);
  },
);
