import { BODY_FORMATS, DEFAULT_HEADER_PREFIX, MAIL_CONTENTS, storable } from '@postern/domain';
import { z } from 'zod';

/** An empty one counts as none. `ExpressionChecks` compiles it, within the tenant's share of time. */
const expression = z
  .string()
  .trim()
  .refine((source) => source === storable(source), 'must not contain NUL')
  .nullable()
  .overwrite((source) => (source === '' ? null : source));

/** The options that decide which events a webhook gets, and what its requests look like. */
export const shapingOptions = {
  body: z.enum(BODY_FORMATS).describe('`data` sends the published bytes alone.'),
  mail_content: z.enum(MAIL_CONTENTS).describe("`full` adds an email's text, header and thread."),
  header_prefix: z
    .string()
    .trim()
    .toLowerCase()
    .overwrite((prefix) => prefix.replace(/-$/, ''))
    .regex(/^[a-z][a-z0-9-]{0,39}$/, 'must be up to 40 letters, digits and hyphens, such as svix')
    .describe('For the standard profile. svix gives svix-id, svix-timestamp and svix-signature.'),
  filter: expression.describe('CEL over event_type and data. False, or a missing field, means no delivery.'),
  transform: expression.describe('CEL over event_type, event_id, occurred_at and data. Its value is the body.'),
};

/** Showing a webhook does not compile its expressions. */
export const shapingView = { filter: z.string().nullable(), transform: z.string().nullable() };

export const SHAPING_DEFAULTS = {
  body: 'envelope',
  mail_content: 'preview',
  header_prefix: DEFAULT_HEADER_PREFIX,
  filter: null,
  transform: null,
} as const;

export const ownSecret = z
  .string()
  .trim()
  .regex(/^[!-~]{16,200}$/, 'must be 16 to 200 printable ASCII characters, with no space')
  .describe('Your own secret, so that a receiver keeps the one that it has. Otherwise Postern makes one.');
