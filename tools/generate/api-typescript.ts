import * as estree from 'prettier/plugins/estree';
import * as typescript from 'prettier/plugins/typescript';
import { format } from 'prettier/standalone';
import { type Api, type Call, nameOf, type Schema } from './api-description';

const comment = (text?: string) => (text ? `\n/** ${text.replaceAll('*/', '*\\/')} */\n` : '');

function typeOf(schema: Schema = {}): string {
  return schema.nullable ? `${bareTypeOf(schema)} | null` : bareTypeOf(schema);
}

function bareTypeOf(schema: Schema): string {
  if (schema.$ref) return nameOf(schema.$ref);
  const choices = schema.enum?.map((value) => JSON.stringify(value)) ?? (schema.oneOf ?? schema.anyOf)?.map(typeOf);
  if (choices) return [...new Set(choices)].join(' | ');
  if (schema.allOf) return schema.allOf.map((part) => `(${typeOf(part)})`).join(' & ');
  if (schema.format === 'binary') return 'string | Uint8Array';
  if (schema.type === 'array') return `(${typeOf(schema.items)})[]`;
  if (schema.type === 'object') return objectTypeOf(schema);
  return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown');
}

function objectTypeOf({ properties = {}, required = [], additionalProperties: rest }: Schema): string {
  const fields = Object.entries(properties).map(
    ([name, field]) =>
      `${comment(field.description)}${JSON.stringify(name)}${required.includes(name) ? '' : '?'}: ${typeOf(field)};`,
  );
  if (fields.length > 0) return `{${fields.join(' ')}}`;
  return `Record<string, ${rest === false ? 'never' : typeOf(rest === true ? {} : rest)}>`;
}

function callOf({ name, summary, params, query, headers, body, needsBody, answer }: Call): string {
  const groups = Object.entries({ params, query, headers }).map(([field, group]) =>
    group ? `${field}${group.required?.length ? '' : '?'}: ${typeOf(group)};` : '',
  );
  const sent = body ? `body${needsBody ? '' : '?'}: ${typeOf(body)};` : '';
  return `${comment(summary)}'${name}': {${groups.join(' ')} ${sent} answer: ${typeOf(answer)};};`;
}

/** Unlike an interface, an alias passes for a `Record`, and `Object.entries` knows its values. */
const declarationOf = ([name, schema]: [string, Schema]) => `export type ${name} = ${typeOf(schema)};`;

export function keyedCallsOf({ calls }: Api): string {
  const keyed = calls.filter(({ headers }) => headers?.properties?.['Idempotency-Key']);
  return `// Written by \`npm run generate\` from docs/openapi.json. Do not edit.

/** The calls that honour an Idempotency-Key. */
export const KEYED_CALLS: ReadonlySet<string> = new Set([
${keyed.map(({ name }) => `  '${name}',\n`).join('')}]);
`;
}

export function typeScriptOf({ calls, schemas }: Api): Promise<string> {
  const source = `// Written by \`npm run generate\` from docs/openapi.json and the schemas of the email and the log. Do not edit.

    export interface Calls {${calls.map(callOf).join('')}}

    ${Object.entries(schemas).map(declarationOf).join('\n\n')}`;
  return format(source, { parser: 'typescript', plugins: [typescript, estree], singleQuote: true, printWidth: 120 });
}
