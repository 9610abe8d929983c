import { Command } from 'commander';

const program = new Command('postern');
program
  .command('start')
  .description('Run Postern, with its own Kafka, PostgreSQL and S3')
  .action(async () => void (await import('../../standalone/src/main.js')));
void program.parseAsync();
