import type { Command } from 'commander';
import { define, listOf } from '../command';

const load = () => import('./event-types.js');

export function defineEventTypeCommands(program: Command): void {
  const types = program.command('event-types').description('Read the catalogue of event types, or change it');
  const onOne = (name: string, description: string) => types.command(name).description(description).argument('<name>');

  define(listOf(types), async () => (await load()).listEventTypes, 'event-types');
  define(
    onOne('show', 'Show its example and its schema'),
    async () => (await load()).showEventType,
    'event-types show invoice.paid',
  );
  define(
    onOne('put', 'Add a type, or replace all of it (operator)')
      .requiredOption('--description <text>', 'when it is published')
      .option('--example <file>', 'JSON for its data; - reads standard input')
      .option('--schema <file>', 'a JSON Schema for its data'),
    async () => (await load()).putEventType,
    'event-types put invoice.paid --description Paid --example invoice.json',
  );
  define(
    onOne('delete', 'Take a type out of the catalogue (operator)'),
    async () => (await load()).deleteEventType,
    'event-types delete invoice.paid',
  );
}
