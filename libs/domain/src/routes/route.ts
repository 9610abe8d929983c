import { z } from 'zod';
import { nameSchemas } from '../schema-names';
import { spellingsOf } from '../emails/address';
import type { Email } from '../emails/email';
import { line } from '../text';
import { forAddresses, type Pattern, patternSchema } from './pattern';

const headerName = z.string().regex(/^[!-9;-~]{1,100}$/, 'must be a header name, with no colon or space');
const addressPattern = patternSchema.refine(
  (pattern) => typeof pattern !== 'string' || (/[@*]/.test(pattern) && !/[<>,]/.test(pattern)),
  'must match one bare address, such as support@example.com or *@example.com',
);

export const dmarcResult = z.enum(['pass', 'fail', 'none', 'temperror', 'permerror']);

export const matchSchema = z.strictObject({
  recipient: addressPattern.describe('On the envelope. support@ covers support+tag@ too.'),
  sender: addressPattern.optional().describe("The envelope's sender or the From header."),
  subject: patternSchema.optional(),
  headers: z
    .record(headerName, patternSchema)
    .refine((headers) => Object.keys(headers).length <= 20, 'takes at most 20 headers')
    .optional(),
  has_attachments: z.boolean().optional(),
  is_spam: z.boolean().optional(),
  dmarc: dmarcResult.optional().describe('The result of DMARC. Only pass shows that the From header is true.'),
  automatic: z
    .union([z.boolean(), patternSchema])
    .optional()
    .describe('true or false, or a pattern on the kind: auto_reply, bounce, complaint, list or generated.'),
});

export const actionSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('webhook'), webhook_id: line(100) }),
  z.strictObject({ type: z.literal('lifecycle') }),
  z.strictObject({ type: z.literal('store') }),
  z.strictObject({ type: z.literal('stop') }),
  z.strictObject({ type: z.literal('block') }),
]);

nameSchemas({ RouteMatchInput: matchSchema, RouteAction: actionSchema });

export interface Route {
  id: string;
  name: string;
  priority: number;
  match: z.output<typeof matchSchema>;
  actions: z.output<typeof actionSchema>[];
  created_at: Date;
}

/** What a route can ask about a message, apart from its recipients. */
export interface MessageFacts {
  senders: string[];
  subject?: string;
  fields: [name: string, value: string][];
  has_attachments: boolean;
  is_spam: boolean;
  dmarc?: string;
  automatic?: string;
}

type ParsedMessage = Pick<Email, 'headers' | 'spam' | 'automatic' | 'authentication'> &
  Pick<MessageFacts, 'fields'> & { attachments: unknown[] };

export function factsOf(
  envelopeSender: string | undefined,
  { headers, fields, attachments, spam, automatic, authentication }: ParsedMessage,
): MessageFacts {
  // The subject in `headers` is cut to fit a payload.
  const wholeSubject = fields.find(([name]) => name === 'subject')?.[1];
  return {
    senders: [envelopeSender, headers.from?.address].filter((sender) => sender !== undefined),
    subject: wholeSubject?.replace(/[\r\n]+/g, ' ').trim() ?? headers.subject,
    fields,
    has_attachments: attachments.length > 0,
    is_spam: spam.is_spam,
    dmarc: authentication.dmarc.result,
    automatic,
  };
}

/** What is known of a message before its content arrives. */
export function envelopeFacts(sender: string | undefined): MessageFacts {
  return { senders: sender ? [sender] : [], fields: [], has_attachments: false, is_spam: false };
}

export type Condition =
  | { field: string; holds: (facts: MessageFacts) => boolean }
  | { field: string; pattern: Pattern; values: (facts: MessageFacts) => string[] };

export interface CompiledRoute extends Route {
  recipient: Pattern;
  conditions: Condition[];
  blocks: boolean;
}

/** Each pattern, with its place in `match`. */
export function patternsOf({
  recipient,
  sender,
  subject,
  automatic,
  headers = {},
}: Route['match']): [string, Pattern][] {
  const named = Object.entries(headers).map(
    ([name, pattern]) => [z.core.toDotPath(['headers', name]), pattern] as const,
  );
  return [...Object.entries({ recipient, sender, subject, automatic }), ...named].flatMap<[string, Pattern]>(
    ([field, pattern]) => (pattern === undefined || typeof pattern === 'boolean' ? [] : [[field, pattern]]),
  );
}

const groupedFields = new WeakMap<MessageFacts['fields'], Map<string, string[]>>();

/** Thousands of conditions may each ask about a header of thousands of fields, so it is gone through once. */
function valuesByName(fields: MessageFacts['fields']): Map<string, string[]> {
  const known = groupedFields.get(fields);
  if (known) return known;
  const grouped = new Map<string, string[]>();
  for (const [name, value] of fields) {
    const values = grouped.get(name) ?? [];
    values.push(value);
    grouped.set(name, values);
  }
  groupedFields.set(fields, grouped);
  return grouped;
}

export function compileRoute(route: Route): CompiledRoute {
  const { recipient, sender, subject, headers = {}, has_attachments, is_spam, dmarc, automatic } = route.match;
  const conditions: Condition[] = [];
  const flag = (field: string, wanted: boolean | undefined, actual: (facts: MessageFacts) => boolean) => {
    if (wanted !== undefined) conditions.push({ field, holds: (facts) => actual(facts) === wanted });
  };
  const text = (field: string, pattern: Pattern | undefined, values: (facts: MessageFacts) => string[]) => {
    if (pattern !== undefined) conditions.push({ field, pattern, values });
  };

  text('sender', sender && forAddresses(sender), (facts) => facts.senders.flatMap(spellingsOf));
  text('subject', subject, (facts) => [facts.subject ?? '']);
  for (const [name, pattern] of Object.entries(headers)) {
    const wanted = name.toLowerCase();
    text(`headers.${name}`, pattern, (facts) => valuesByName(facts.fields).get(wanted) ?? []);
  }
  flag('has_attachments', has_attachments, (facts) => facts.has_attachments);
  flag('is_spam', is_spam, (facts) => facts.is_spam);
  if (dmarc) conditions.push({ field: 'dmarc', holds: (facts) => facts.dmarc === dmarc });
  if (typeof automatic === 'boolean') flag('automatic', automatic, (facts) => facts.automatic !== undefined);
  else text('automatic', automatic, (facts) => (facts.automatic ? [facts.automatic] : []));

  return {
    ...route,
    conditions,
    blocks: route.actions.some(({ type }) => type === 'block'),
    recipient: forAddresses(recipient),
  };
}
