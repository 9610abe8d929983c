import { type LogRecord, logRecordSchema } from '@postern/domain';
import { z } from 'zod';
import type { Generated } from './main';

const MEANINGS: Record<keyof LogRecord, string> = {
  id: 'Names what happened. A record that is written twice has the same id both times.',
  type: 'What happened to the delivery.',
  schema_version: 'Goes up only when a field is removed or changes its meaning.',
  at: 'When it happened, in UTC. For an attempt, when it ended.',
  tenant_id: 'The tenant that owns the webhook.',
  webhook_id: 'The webhook that the delivery is for.',
  delivery_id: "One event's way to one webhook. It is also the record's key.",
  event_id: 'The id that the receiver sees in X-MLND-Event-Id.',
  event_type: 'The published type, or inbound.received for mail.',
  email_id: 'For mail, the email.',
  replay_of: "For a replay, the original's event id.",
  attempt: 'Counts from 1. In delivery.held, the attempt that waits.',
  status_code: "The endpoint's HTTP status. Absent when it gave none.",
  duration_ms: 'How long the attempt took.',
  error: 'Why the attempt failed: a word for programs, a colon, and a sentence for people.',
  next_attempt_at: 'When the next attempt is due. Absent when there will be none.',
  reason: 'Why the delivery is held, has failed or was cancelled.',
};

export function generate(): Promise<Generated> {
  // As input, so that the schema lets later releases add fields.
  const {
    $schema,
    properties = {},
    ...rest
  } = z.toJSONSchema(logRecordSchema, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.format) delete jsonSchema.pattern;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  const described = Object.entries(MEANINGS).map(
    ([name, description]) => [name, { description, ...(properties[name] as object) }] as const,
  );
  const schema = {
    $schema,
    title: 'A record of postern.delivery-events',
    description: 'Fields may be added. A field with no value is left out.',
    ...rest,
    properties: Object.fromEntries(described),
  };
  return Promise.resolve({ 'docs/log.schema.json': `${JSON.stringify(schema, null, 2)}\n` });
}
