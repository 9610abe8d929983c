import type { Route } from '../api/types';
import { listOf, numberOf, textOf, textsOf } from '../ui/form-values';

export type Pattern = Route['match']['recipient'];

export const DEFAULT_PRIORITY = 100;

export const DMARC_RESULTS = ['pass', 'fail', 'none', 'temperror', 'permerror'];

export const patternText = (pattern?: Pattern): string =>
  typeof pattern === 'object' ? pattern.regex : (pattern ?? '');

function patternOf(form: FormData, name: string): Pattern | undefined {
  const text = form.get(name);
  if (typeof text !== 'string' || text.trim() === '') return undefined;
  // A space at either end of a regex means something.
  return form.has(`${name}:regex`) ? { regex: text } : text.trim();
}

/** A select whose options are JSON, so that it can hold any value that the API may have given. */
function choiceOf(form: FormData, name: string): unknown {
  return textOf(form, name) ? JSON.parse(textOf(form, name)) : undefined;
}

export function routeOf(form: FormData): Pick<Route, 'name' | 'priority' | 'match' | 'actions'> {
  // Saving without the list would drop the route's webhooks.
  if (!form.has('webhook_id')) throw new Error('The webhooks have not loaded yet. Try again.');
  const headers = textsOf(form, 'header').flatMap((name, index): [string, Pattern][] => {
    const pattern = patternOf(form, `header.${index}`);
    if (!name !== !pattern) throw new Error('match.headers: give each header a name and a pattern, or neither.');
    return pattern ? [[name, pattern]] : [];
  });
  const names = headers.map(([name]) => name.toLowerCase());
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) {
    throw new Error(
      `match.headers: ${repeated} can have only one pattern. Join the two in a regex, or use two routes.`,
    );
  }
  const actions: Route['actions'] = [
    ...listOf(form, 'webhook_id').map((webhook_id) => ({ type: 'webhook' as const, webhook_id })),
    ...(['lifecycle', 'store', 'stop', 'block'] as const).filter((type) => form.has(type)).map((type) => ({ type })),
  ];
  if (actions.length === 0) throw new Error('Choose what happens to the mail: a webhook, or another action.');
  return {
    name: textOf(form, 'name'),
    priority: numberOf(form, 'priority') ?? DEFAULT_PRIORITY,
    match: {
      recipient: patternOf(form, 'match.recipient') ?? '',
      sender: patternOf(form, 'match.sender'),
      subject: patternOf(form, 'match.subject'),
      headers: headers.length > 0 ? Object.fromEntries(headers) : undefined,
      has_attachments: choiceOf(form, 'has_attachments') as boolean | undefined,
      is_spam: choiceOf(form, 'is_spam') as boolean | undefined,
      dmarc: choiceOf(form, 'dmarc') as Route['match']['dmarc'],
      automatic: choiceOf(form, 'automatic') as Route['match']['automatic'],
    },
    actions,
  };
}

/** A route's conditions other than the recipient, in words. */
export function conditionsOf({
  sender,
  subject,
  headers,
  has_attachments,
  is_spam,
  dmarc,
  automatic,
}: Route['match']): string[] {
  const flag = (value: unknown, yes: string, no: string) => (typeof value === 'boolean' ? [value ? yes : no] : []);
  const patterns: [string, Pattern | undefined][] = [
    ['from', sender],
    ['subject', subject],
    ['DMARC', dmarc],
    ['automatic', typeof automatic === 'boolean' ? undefined : automatic],
    ...Object.entries(headers ?? {}),
  ];
  return [
    ...patterns.flatMap(([name, pattern]) => (pattern ? `${name} ${showPattern(pattern)}` : [])),
    ...flag(has_attachments, 'with attachments', 'no attachments'),
    ...flag(is_spam, 'spam', 'not spam'),
    ...flag(automatic, 'automatic', 'not automatic'),
  ];
}

export const showPattern = (pattern: Pattern): string => (typeof pattern === 'string' ? pattern : `/${pattern.regex}/`);
