import { VERSION } from '@postern/process';
import { Command } from 'commander';
import { encoding, id, list, resumePoint, seconds, whole } from './arguments';
import { define, profileOption } from './command';
import { defineDeliveryCommands } from './deliveries/commands';
import { defineEventTypeCommands } from './event-types/commands';
import { defineEventCommands } from './events/commands';
import { defineImportCommands } from './import/commands';
import { defineOperatingCommands } from './operating/commands';
import { defineRelayCommand } from './relay/commands';
import { defineResourceCommands } from './resources/commands';
import { defineSourceCommands } from './sources/commands';
import { defineTenantCommands } from './tenants/commands';
import { note } from './terminal/output';
import { defineWebhookCommands } from './webhooks/commands';

export const program = new Command('postern')
  .description('Email and platform events in, signed webhooks out.')
  .version(VERSION)
  .option('--url <url>', 'a Postern other than the local stack (or POSTERN_URL); its key is POSTERN_API_KEY')
  .option('--tenant <id>', "with the operator's key: the tenant to act on", id)
  .option('--json', 'print JSON, one value a line')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text) => note(...text.trimEnd().split('\n')) })
  .showHelpAfterError('Add --help for the commands, options and examples.')
  .exitOverride();

define(
  program.command('start').description('Run Postern, with its own Kafka, PostgreSQL and S3'),
  // Postern starts as this loads.
  () => Promise.resolve(() => import('../../standalone/src/main.js')),
  'start',
);

define(
  program
    .command('listen')
    .description('Set up a domain, webhook and route, then verify and print each delivery')
    .argument('[address...]', 'mail to listen for; support@example.test if nothing is named')
    .option('-e, --events <types>', 'event types to listen for: exact, prefix.* or *', list)
    .option('-f, --forward <url>', 'pass each signed request to this app, and its answer back')
    .addOption(profileOption().default('mailland'))
    .option('--retry <seconds>', 'waits after each failure, such as 1,5,30; by default nothing is retried', seconds)
    .option('--port <port>', 'the port to listen on; a free one by default', whole)
    .option('--public-url <url>', 'a tunnel to that port, for a Postern on another machine'),
  async () => (await import('./listen/listen.js')).listen,
  'listen support@example.test',
  "listen --events 'invoice.*' --forward localhost:3000/webhooks",
);

define(
  program
    .command('send')
    .description('Send a sample with an attachment, or an .eml file, over SMTP')
    .argument('[file]', 'an .eml file, or - for standard input')
    .option('--to <addresses>', "by default what `listen` set up, or else the file's own recipients", list)
    .option('--from <address>', "the envelope's sender", 'sample@sender.test')
    .option('--subject <text>', "the sample's subject")
    .option('--again', 'add a header field to the file, so that it is not dropped as a repeat')
    .option('--smtp <host:port>', "the SMTP server; Postern's by default"),
  async () => (await import('./send/send.js')).send,
  'send',
  'send message.eml --to support@example.test',
);

define(
  program
    .command('publish')
    .description('Publish the events in a JSON or JSON Lines file')
    .argument('[file]', 'standard input by default')
    .option('--type <event-type>', 'each object is the data of an event of this type')
    .option('--encoding <name>', "the file's encoding", encoding, 'utf-8')
    .option('--resume <point>', 'go on where an earlier run stopped', resumePoint),
  async () => (await import('./publish/publish.js')).publish,
  'publish events.jsonl',
  'publish invoices.json --type invoice.paid',
);

defineRelayCommand(program);
defineEventCommands(program);
defineDeliveryCommands(program);
defineWebhookCommands(program);
defineEventTypeCommands(program);
defineSourceCommands(program);
defineResourceCommands(program);
defineTenantCommands(program);
defineImportCommands(program);
defineOperatingCommands(program);
