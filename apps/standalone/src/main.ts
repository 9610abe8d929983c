import { type Service, startService } from '@postern/api';
import { messageOf } from '@postern/domain';
import { rest, Settings } from '@postern/runtime';
import { homeOf, startStack } from '@postern/stack';
import { once } from 'node:events';
import { bannerOf } from './banner';
import { StandaloneModule } from './standalone.module';
import { stopSignal } from './stop-signal';

async function run(): Promise<void> {
  const signal = stopSignal();
  const stopped = once(signal, 'abort').then(() => undefined);
  const stack = await startStack({ env: process.env, progress: (line) => console.error(line), signal });
  let service: Service | undefined;
  try {
    const settings = new Settings({ ...process.env, ...stack.env });
    console.error('Starting the services');
    service = await Promise.race([startService(StandaloneModule, settings), stopped]);
    while (service?.health.failing.length && (await rest(50, signal)));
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
