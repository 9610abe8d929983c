/** One endpoint as a process of its own. It sends its address, and then what it observes. */
import { BEHAVIOURS, FLOOD } from './behaviours';
import { serve } from './endpoint-server';

const [name, seed] = process.argv.slice(2);
const behaviour = [...BEHAVIOURS, FLOOD].find((candidate) => candidate.name === name);
if (!behaviour) throw new Error(`No endpoint is called ${String(name)}`);
process.on('disconnect', () => process.exit());
void serve(behaviour, Number(seed), (observation) => process.send?.(observation)).then((server) =>
  process.send?.(server.address()),
);
