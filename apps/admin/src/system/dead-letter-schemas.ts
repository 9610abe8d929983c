import { instant, nameSchemas } from '@postern/domain';
import { z } from 'zod';
import { pageQuery, timestamp } from '../resources/paging';

export const deadLetterQuery = pageQuery.extend({
  cursor: z
    .string()
    .regex(/^\d{1,15}(_\d{1,15})*$/, 'must be the next_cursor of an earlier answer')
    .transform((text) => text.split('_').map(Number))
    .optional()
    .describe('The next_cursor of the page before.'),
});

const id = z.string().regex(/^\d{1,4}_\d{1,15}$/, "must be a dead letter's id");

export const deadLetterChoice = z.strictObject({
  ids: z.array(id).max(1000).optional().describe('Without it, all that wait. One that no longer waits is passed over.'),
  until: instant.optional().describe('Only those whose `at` is this time or earlier, so that later ones stay.'),
});

export const deadLetterView = z.object({
  id,
  topic: z.string().describe('Where it came from.'),
  cause: z.string(),
  at: timestamp,
  size_bytes: z.int(),
  preview: z.string().describe('The start of the record.'),
});

export const wholeDeadLetter = deadLetterView.extend({ text: z.string().describe('The whole record, read as UTF-8.') });

nameSchemas({ DeadLetterChoice: deadLetterChoice, DeadLetter: deadLetterView, WholeDeadLetter: wholeDeadLetter });

export type DeadLetterQuery = z.output<typeof deadLetterQuery>;
export type DeadLetterChoice = z.output<typeof deadLetterChoice>;
export type DeadLetterView = z.output<typeof deadLetterView>;
