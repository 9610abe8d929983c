import { type Command, Option } from 'commander';
import { whole } from './arguments';

/** A command's own code is loaded only when it runs, which keeps every other one quick to start. */
type Loader = () => Promise<(...parameters: never[]) => Promise<unknown>>;

/** Gives a command its examples and its action, which gets the arguments and then all the options. */
export function define(command: Command, load: Loader, ...examples: string[]): void {
  command
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  postern ${example}`).join('\n')}`)
    .action(async () => {
      const run = await load();
      await run(...([...(command.processedArgs as unknown[]), command.optsWithGlobals()] as never[]));
    });
}

export const EXAMPLE_ID = 'p2d7x5n9w1k4fs';

export const profileOption = (): Option =>
  new Option('--profile <name>', 'how requests are signed').choices(['mailland', 'sendhq', 'standard']);

/** The `list` of a group of commands, which also runs when no other is named. */
export const listOf = (group: Command): Command =>
  group
    .command('list', { isDefault: true })
    .description('List them, newest first')
    .option('--limit <count>', 'the most to show', whole, 50);
