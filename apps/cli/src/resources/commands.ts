import type { Command } from 'commander';
import { list } from '../arguments';
import { define, EXAMPLE_ID as ID, listOf } from '../command';

const load = () => import('./resources.js');
type Resources = Awaited<ReturnType<typeof load>>;

type Group = keyof Resources['PATHS'];

/** Gives a group of commands its `delete`. */
export function defineDelete(commands: Command, name: Group): void {
  define(
    commands.command('delete').description('Delete one').argument('<id>'),
    async () => (await load()).deleteCommand(name),
    `${name} delete ${ID}`,
  );
}

export function defineResourceCommands(program: Command): void {
  /** Adds a group with `list` and `delete`, and gives the group. */
  function group(name: Group, description: string, lister: keyof Resources & `list${string}`) {
    const commands = program.command(name).description(description);
    define(listOf(commands), async () => (await load())[lister], `${name} list --json`);
    defineDelete(commands, name);
    return commands;
  }
  const createIn = (commands: Command, argument: string) =>
    commands.command('create').description('Create one').argument(argument);

  define(
    createIn(group('routes', 'List, create or delete routes', 'listRoutes'), '<recipient>')
      .option('--webhook <ids>', 'where the mail goes', list)
      .option('--block', 'keep the mail from every webhook')
      .option('--name <name>', 'for people; the recipient by default')
      .option('--sender <pattern>', 'only from this sender')
      .option('--subject <pattern>', 'only with this subject')
      .option('--dmarc <result>', 'only with this result of DMARC, such as pass'),
    async () => (await load()).createRoute,
    `routes create '*@example.com' --webhook ${ID}`,
  );

  const domains = group('domains', 'List, create, verify or delete domains', 'listDomains');
  define(createIn(domains, '<name>'), async () => (await load()).createDomain, 'domains create example.com');
  define(
    domains.command('verify').description('Look for its TXT record').argument('<id>'),
    async () => (await load()).verifyDomain,
    `domains verify ${ID}`,
  );

  const keys = group('keys', 'List, create, rotate or delete API keys', 'listKeys');
  define(
    createIn(keys, '<name>')
      .option('--scopes <scopes>', 'of publish, read and manage; all by default', list)
      .option('--all-tenants', 'its scopes hold in every tenant (operator)'),
    async () => (await load()).createKey,
    'keys create billing --scopes publish',
  );
  define(
    keys.command('rotate').description('Replace its secret, and keep the keys that it made').argument('<id>'),
    async () => (await load()).rotateKey,
    `keys rotate ${ID}`,
  );
}
