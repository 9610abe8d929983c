import type { Command } from 'commander';
import { id, quota, whole } from '../arguments';
import { define, EXAMPLE_ID as ID, listOf } from '../command';
import { defineDelete } from '../resources/commands';

const load = () => import('./tenants.js');

const withQuota = (command: Command) =>
  command.option('--quota <number>', 'events and messages a second, on each ingest replica; or none', quota);

export function defineTenantCommands(program: Command): void {
  const tenants = program.command('tenants').description('List, create, change or delete tenants (operator)');
  define(listOf(tenants), async () => (await load()).listTenants, 'tenants list --json');
  define(
    withQuota(tenants.command('create').description('Create one').argument('<name>')).option(
      '--id <id>',
      'your own id; an existing tenant is renamed',
      id,
    ),
    async () => (await load()).createTenant,
    'tenants create Acme',
    'tenants create Acme --id acme --quota 100',
  );
  define(
    withQuota(tenants.command('update').description('Change its name or its quota').argument('<id>')).option(
      '--name <name>',
      'for people',
    ),
    async () => (await load()).updateTenant,
    'tenants update acme --quota none',
  );
  defineDelete(tenants, 'tenants');

  define(
    program
      .command('portal')
      .description("Print an expiring link to the tenant's portal")
      .option('--ttl <seconds>', 'how long it works; an hour by default', whole)
      .option('--read-only', 'it can change nothing')
      .option('--end <id>', 'end the link with this id instead', id),
    async () => (await load()).portal,
    'portal --ttl 600',
    `portal --end ${ID}`,
  );
  define(
    listOf(program.command('audit').description('List who changed or replayed what')),
    async () => (await import('./audit.js')).listAudit,
    'audit --limit 200',
  );
}
