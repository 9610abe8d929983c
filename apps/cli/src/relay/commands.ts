import { type Command, Option } from 'commander';
import { define } from '../command';

export function defineRelayCommand(program: Command): void {
  define(
    program
      .command('relay')
      .description('Publish the events in the outbox table of your own Postgres, until stopped')
      .addOption(new Option('--database <url>', 'your database').env('POSTERN_OUTBOX_URL'))
      .option('--table <name>', 'it is created if it is missing', 'postern_outbox')
      .option('--retry-failed', 'first offer the rows that were refused again')
      .option('--schema', 'only print the SQL that creates the table'),
    async () => (await import('./relay.js')).relay,
    'relay --database postgres://localhost/shop',
    'relay --schema',
  );
}
