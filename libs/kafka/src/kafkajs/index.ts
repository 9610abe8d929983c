import { closeOnTimeout, keepAnswersUncopied, refuseWhileClosing, stopIdleTimer } from './connections';
import { endFetchingOnStop, paceFetches, steadyHeartbeats, waitBeforeJoining } from './consumer-group';
import { keepOffsets } from './lasting-offsets';
import { useOwnDecoder } from './own-decoder';
import { useOwnEncoder } from './own-encoder';

/** Only this folder reaches inside kafkajs. Check each of its files against another version before you change this. */
const VERSION = '2.2.4';

/** Call it once, before the first client is made. */
export function patchKafkajs(): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { version } = require('kafkajs/package.json') as { version: string };
  if (version !== VERSION) throw new Error(`Postern needs kafkajs ${VERSION}, but ${version} is installed.`);
  closeOnTimeout();
  endFetchingOnStop();
  keepAnswersUncopied();
  keepOffsets();
  paceFetches();
  refuseWhileClosing();
  steadyHeartbeats();
  stopIdleTimer();
  useOwnDecoder();
  useOwnEncoder();
  waitBeforeJoining();
}
