import { Argument, type Command } from 'commander';
import { define, EXAMPLE_ID as ID, listOf } from '../command';
import { defineDelete } from '../resources/commands';

const load = () => import('./sources.js');

export function defineSourceCommands(program: Command): void {
  const sources = program.command('sources').description("Take in a mail provider's events and mail");
  define(listOf(sources), async () => (await load()).listSources, 'sources list --json');
  define(
    sources
      .command('create')
      .description('Create one')
      .addArgument(new Argument('<provider>').choices(['ses', 'sendgrid', 'mailgun', 'postmark', 'resend']))
      .option('--name <name>', "for people; the provider's by default")
      .option('--topic-arn <arn>', 'the SNS topic, for ses')
      .option('--bucket <file>', 'for ses: JSON with the name of the bucket that holds mail, and a key that reads it')
      .option('--trust-spf-header', "for mailgun, if the domain's spam filter adds X-Mailgun-Spf"),
    async () => (await load()).createSource,
    'sources create sendgrid',
  );
  define(
    sources.command('set-secret').description("Read the provider's key or secret from standard input").argument('<id>'),
    async () => (await load()).setSecret,
    `sources set-secret ${ID}`,
  );
  define(
    sources.command('requests').description('Show its last requests, and why any was refused').argument('<id>'),
    async () => (await load()).listRequests,
    `sources requests ${ID}`,
  );
  defineDelete(sources, 'sources');
}
