import { CommanderError } from 'commander';
import { linesOf } from './failure';
import { program } from './program';
import { note } from './terminal/output';

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  note(...linesOf(error));
  process.exitCode = 1;
});
