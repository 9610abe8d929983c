import type { Command } from 'commander';
import { id, list, seconds, whole } from '../arguments';
import { define, EXAMPLE_ID as ID, listOf, profileOption } from '../command';
import { defineDelete } from '../resources/commands';

const load = () => import('./webhooks.js');
const secrets = () => import('./secrets.js');

const withExpressions = (command: Command) =>
  command
    .option('--filter <expression>', 'CEL over event_type and data; false means no delivery')
    .option('--transform <expression>', 'CEL whose value is the body');

const withSettings = (command: Command) =>
  withExpressions(
    command
      .argument('[url]', 'or the word poll')
      .option('--destination <file>', 'JSON for Kafka, RabbitMQ or SQS, in place of the URL; - reads standard input')
      .option('--name <name>', 'for people')
      .option('-e, --events <types>', 'event types: exact, prefix.* or *', list)
      .addOption(profileOption())
      .option('--retry <seconds>', "waits after each failure, in place of the profile's", seconds)
      .option('--timeout <seconds>', 'for the whole exchange', whole)
      .option('--body <body>', 'envelope, or data for the published bytes alone')
      .option('--header-prefix <prefix>', 'for the standard profile, such as svix')
      .option('--mail-content <content>', "preview, or full for an email's text, header and thread"),
  )
    .option('--token-url <url>', 'for OAuth2, with the client secret in OAUTH_CLIENT_SECRET')
    .option('--client-id <id>', 'for OAuth2')
    .option('--scope <scope>', 'for OAuth2')
    .option('--cert <file>', 'a client certificate, in PEM')
    .option('--key <file>', "that certificate's key")
    .option('--ca <file>', 'an authority to trust for this webhook')
    .option('--ordered', 'send events with the same ordering_key one at a time')
    .option('--no-ordered', 'send them in any order');

const withOwnSecret = (command: Command) => command.option('--secret <secret>', 'your own, in place of a new one');

export function defineWebhookCommands(program: Command): void {
  const webhooks = program.command('webhooks').description('List, create, change, pause, test or delete webhooks');
  const onOne = (name: string, description: string) => webhooks.command(name).description(description).argument('<id>');

  define(listOf(webhooks), async () => (await load()).listWebhooks, 'webhooks list --json');
  define(
    withOwnSecret(withSettings(webhooks.command('create').description('Create one'))).option(
      '--all-tenants',
      "get every tenant's notices (operator)",
    ),
    async () => (await load()).createWebhook,
    "webhooks create https://app.example.com/webhooks --events 'invoice.*'",
    "webhooks create poll --events 'invoice.*'",
    "webhooks create --destination kafka.json --events 'invoice.*'",
  );
  define(
    withSettings(onOne('update', "Change what you name, and keep the rest; '' removes a filter or a transform")),
    async () => (await load()).updateWebhook,
    `webhooks update ${ID} --filter 'data.total>100'`,
    `webhooks update ${ID} https://app.example.com/new`,
  );
  define(
    withExpressions(
      webhooks.command('dry-run').description('Try a filter and a transform on a stored event').argument('<event-id>'),
    ),
    async () => (await import('./dry-run.js')).dryRun,
    "webhooks dry-run evt_5f0c1d9e8b7a46c3a2d1e0f9b8c7d6e5 --filter 'data.total>100' --transform data.customer",
  );
  const actions = { pause: 'Hold its deliveries', resume: 'Send what was held' };
  for (const action of ['pause', 'resume'] as const) {
    define(onOne(action, actions[action]), async () => (await load()).pauseCommand(action), `webhooks ${action} ${ID}`);
  }
  define(
    onOne('test', 'Send it a webhook.test event').option('--type <event-type>', "send this type's example instead", id),
    async () => (await load()).testWebhook,
    `webhooks test ${ID}`,
  );
  define(
    withOwnSecret(onOne('rotate-secret', 'Change its signing secret'))
      .option('--overlap <seconds>', 'how long the old secret still signs; a day by default', whole)
      .option('--no-overlap', 'the old secret stops signing at once'),
    async () => (await secrets()).rotateSecret,
    `webhooks rotate-secret ${ID} --overlap 3600`,
  );
  define(
    onOne('rotate-poll-token', 'Replace its poll token at once'),
    async () => (await secrets()).rotatePollToken,
    `webhooks rotate-poll-token ${ID}`,
  );
  defineDelete(webhooks, 'webhooks');
}
