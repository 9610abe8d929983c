import { z } from 'zod';

type Issue = z.core.$ZodRawIssue;

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
  record: 'a JSON object',
};

const FORMATS: Record<string, string> = {
  url: 'a URL, such as https://example.com/hooks',
  datetime: 'a time such as 2027-01-04T09:15:00Z',
  email: 'an email address',
};

/** A body may have 100,000 unknown fields. */
const NAMED_FIELDS = 20;

const UNITS: Record<string, string> = { string: 'character', array: 'item' };

function describeLimit(origin: string, bound: string, limit: number | bigint): string {
  const unit = UNITS[origin];
  if (!unit) return `must be ${bound} ${limit}`;
  if (limit === 1 && bound === 'at least') return 'must not be empty';
  return `must have ${bound} ${limit} ${unit}${limit === 1 ? '' : 's'}`;
}

const oneOf = (values: unknown[]) => `must be ${values.length > 1 ? 'one of ' : ''}${values.map(String).join(', ')}`;

function describeUnion(issue: Issue & { code: 'invalid_union' }): string {
  if (Array.isArray(issue.options)) return oneOf(issue.options);
  const faults = issue.errors.flatMap(([first]) => first ?? []);
  // An option that the value's type fits is the one that was meant.
  const meant = faults.find(({ code, path }) => code !== 'invalid_type' || path.length > 0);
  if (meant) return `${z.core.toDotPath(meant.path)} ${meant.message}`.trim();
  return `must be ${faults.map(({ message }) => message.replace(/^must be /, '')).join(', or ')}`;
}

function describeUnknownFields({ inst, keys }: Issue & { code: 'unrecognized_keys' }): string {
  const known = inst instanceof z.ZodObject ? Object.keys(inst.shape) : [];
  const fix = known.length > 0 ? `the fields here are ${known.join(', ')}` : 'none is taken here';
  const named = keys.slice(0, NAMED_FIELDS).map((key) => JSON.stringify(key));
  const others = keys.length > NAMED_FIELDS ? ` and ${keys.length - NAMED_FIELDS} more` : '';
  return `unknown field ${named.join(', ')}${others}: ${fix}`;
}

/** Says what is wrong in plain words that follow the field's name. A schema's own message comes first. */
export function describeIssue(issue: Issue): string | undefined {
  if (issue.input === undefined) return 'is required';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case 'too_big':
      return describeLimit(issue.origin, issue.inclusive ? 'at most' : 'less than', issue.maximum);
    case 'too_small':
      return describeLimit(issue.origin, issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'invalid_value':
      return oneOf(issue.values);
    case 'invalid_format':
      return issue.format === 'regex'
        ? `must match ${issue.pattern}`
        : `must be ${FORMATS[issue.format] ?? issue.format}`;
    case 'invalid_union':
      return describeUnion(issue);
    case 'invalid_key':
      return issue.issues[0]?.message;
    case 'unrecognized_keys':
      return describeUnknownFields(issue);
    default:
      return undefined;
  }
}
