import { type MessagePort, parentPort } from 'node:worker_threads';
import { inspect, matchesAny, type Pattern } from '@postern/domain';

/** Without texts, it asks for the pattern's inspection. */
export interface Question {
  pattern: Pattern;
  texts?: string[];
}

const port = parentPort as MessagePort;
port.on('message', ({ pattern, texts }: Question) => {
  const start = performance.now();
  const answer = texts ? matchesAny(pattern, texts) : inspect(pattern);
  port.postMessage({ answer, ms: performance.now() - start });
});
