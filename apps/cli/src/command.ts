import type { Command } from 'commander';

/** A command's own code is loaded only when it runs, which keeps every other one quick to start. */
type Loader = () => Promise<(...parameters: never[]) => Promise<void>>;

/** Gives a command its examples and its action, which gets the arguments and then all the options. */
export function define(command: Command, load: Loader, ...examples: string[]): void {
  command
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  postern ${example}`).join('\n')}`)
    .action(async () => {
      const run = await load();
      await run(...([...(command.processedArgs as unknown[]), command.optsWithGlobals()] as never[]));
    });
}
